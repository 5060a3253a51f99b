kind: transform
name: split_parts
title: Probe split parts
group: shapes
input: unpivot.split_parts_names
edits:
  - add: split parts
    formula: CONCAT(Name, "=", COALESCE(TO_TEXT(Value), "null"))
  - {add: Probe, value: split_parts}
keep: [Probe, split parts]
