kind: summarize
name: shapes_report
title: Report on shapes
group: shapes
input: transform.shapes_joined
group_by: [Assumption]
aggregates:
  Value: MAX(Cells)
