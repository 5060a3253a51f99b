kind: rollup
name: offset_step
title: Try offset
group: shapes
input: filter.one
date: Day
period: month
aggregates:
  Size: COUNT(*)
