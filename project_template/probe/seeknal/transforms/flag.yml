kind: transform
name: flag
title: Probe flag
group: rows
input: unpivot.flag_names
edits:
  - add: Duplicate flag
    formula: CONCAT(TO_TEXT(Id), ":", COALESCE(TO_TEXT(Value), "null"))
  - {add: Probe, value: flag}
keep: [Probe, Duplicate flag]
