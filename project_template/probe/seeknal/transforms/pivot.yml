kind: transform
name: pivot
title: Probe pivot
group: shapes
input: unpivot.pivot_names
edits:
  - add: pivot columns
    formula: CONCAT(TO_TEXT(Id), ":", Name, ":", COALESCE(TO_TEXT(Value), "null"))
  - {add: Probe, value: pivot}
keep: [Probe, pivot columns]
