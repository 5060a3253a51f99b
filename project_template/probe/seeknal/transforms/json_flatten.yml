kind: transform
name: json_flatten
title: Probe json flatten
group: shapes
input: unpivot.json_flatten_names
edits:
  - add: json flatten
    formula: CONCAT(Name, "=", COALESCE(TO_TEXT(Value), "null"))
  - {add: Probe, value: json_flatten}
keep: [Probe, json flatten]
