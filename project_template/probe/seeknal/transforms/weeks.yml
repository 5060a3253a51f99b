kind: transform
name: weeks
title: Probe weeks
group: shapes
input: rollup.weeks_step
edits:
  - add: rollup periods
    formula: CONCAT(COALESCE(TO_TEXT(`Period Name`), "null"), ":", TO_TEXT(Size))
  - {add: Probe, value: weeks}
keep: [Probe, rollup periods]
