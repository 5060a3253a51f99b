kind: summarize
name: rows_report
title: Report on rows
group: rows
input: transform.rows_joined
group_by: [Assumption]
aggregates:
  Value: MAX(Cells)
