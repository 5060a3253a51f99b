# A summarize gives one row for each group: its keys, then its aggregates. No other column is kept.
kind: summarize
name: $name
input: $input
# Without `group_by`, the whole input gives one row.
group_by: $group_by
# SUM, AVG, MIN, MAX, MEDIAN, MODE, STDDEV, VAR, FIRST and LAST take a column, or a formula: SUM(Price * Units).
# COUNT(*) counts rows, COUNT(x) values and NUNIQUE(x) distinct values.
# JOIN_STR(x, " | ") and JOIN_STR_DISTINCT(x, " | ") list the values as text.
aggregates:
  $aggregates
