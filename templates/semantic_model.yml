# A semantic model says how rows can be measured and split. Metrics and `savflow query` build on it.
kind: semantic_model
name: $name
input: $input
# A dimension is a column, or has a formula as `expr`. A date is split by day, week, month, quarter or year.
$dimensions
# `agg` is sum, count, count_distinct, avg, min, max or median. `filters` lists conditions for a row to count.
measures:
  $measures
