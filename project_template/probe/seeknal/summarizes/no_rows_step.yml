kind: summarize
name: no_rows_step
title: Try no rows
group: rows
input: filter.none
aggregates:
  Size: COUNT(*)
