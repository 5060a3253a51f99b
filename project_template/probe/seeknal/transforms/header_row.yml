kind: transform
name: header_row
title: Probe header row
group: shapes
input: unpivot.header_row_names
edits:
  - add: format header row
    formula: CONCAT(Name, "=", COALESCE(TO_TEXT(Value), "null"))
  - {add: Probe, value: header_row}
keep: [Probe, format header row]
