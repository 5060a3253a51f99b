# Totals by calendar period: one row for each group and period that has data. It adds `Period Name`,
# and `Period Offset`, which is 0 for the current period and -1 for the one before.
kind: rollup
name: $name
input: $input
date: $date
period: month    # or day, week, quarter, year, decade
# group_by: $group_by
aggregates:
  $aggregates
