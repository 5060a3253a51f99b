kind: transform
name: adapter_casts
title: Probe adapter casts
group: rows
input: adapter.adapter_casts_step
edits:
  - add: adapter casts
    formula: CONCAT(TO_TEXT(Id), ":", COALESCE(TO_TEXT(Whole), "null"))
  - add: adapter order
    formula: CONCAT(TO_TEXT(Id), ":", COALESCE(TO_TEXT(Copy), "null"))
  - {add: Probe, value: adapter_casts}
keep: [Probe, adapter casts, adapter order]
