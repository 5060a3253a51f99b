kind: rule
name: statement_has_rows
description: With an empty statement the balances would still agree, since every other row would be an exception.
group: load
input: source.statement
error_message: The statement is empty. Check that the export is complete, and that it is the right file.
checks:
  - row_count: {min: 1}
