kind: rule
name: ledger_has_rows
description: With an empty ledger the balances would still agree, since every other row would be an exception.
group: load
input: source.ledger
error_message: The ledger is empty. Check that the export is complete, and that it is the right file.
checks:
  - row_count: {min: 1}
