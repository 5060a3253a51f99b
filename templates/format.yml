# Edits many columns at once, picking them by their names. For single columns, use a transform.
kind: format
name: $name
input: $input
# An edit picks columns with `contains`, `starts_with` or `ends_with` (case counts), or with `empty`.
edits:
  - retype: $matcher
    to: string
  # - {rename: {starts_with: acct_}, to: "Account "}
  # - {fill: {contains: Owner}, with: Unassigned}
  # - hide: empty
# To take the columns' names from a row of the data, and declare what then comes out:
# header_row: 3
# columns: {Date: string, Amount: string}
