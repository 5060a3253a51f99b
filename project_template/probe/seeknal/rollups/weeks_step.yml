kind: rollup
name: weeks_step
title: Try weeks
group: shapes
input: transform.prepared
date: Day
period: week
aggregates:
  Size: COUNT(*)
