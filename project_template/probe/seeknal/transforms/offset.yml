kind: transform
name: offset
title: Probe offset
group: shapes
input: rollup.offset_step
edits:
  - add: rollup offset
    formula: COALESCE(TO_TEXT(`Period Offset` - TIME_PERIOD_OFFSET(TO_DATE("2025-02-02"), "MONTH")), "null")
  - {add: Probe, value: offset}
keep: [Probe, rollup offset]
