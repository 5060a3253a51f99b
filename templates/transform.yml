# A transform changes columns and keeps every row.
kind: transform
name: $name
input: $input
# Edits run in order, and each can read the results of those before it.
# In a formula, a name with spaces goes in backticks; a formula that starts with one goes in 'quotes'.
edits:
  $edits
  # - replace: Region
  #   formula: UPPER(TRIM(Region))
  # - {add: Channel, value: Retail}
  # - {rename: Sales, to: Gross}
  # - {retype: Price, to: decimal(2)}
  # - add: Rank
  #   window: RANK()       # or ROW_NUM(), CUM_SUM(x), LAG(x), FILL_DOWN(x), SUM(x), ...
  #   partition_by: [Region]
  #   sort: [Gross: desc]
# drop: $columns           # or `keep` (only these, in this order), or `order` (these first)
