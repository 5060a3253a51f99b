kind: transform
name: empty_columns
title: Probe empty columns
group: shapes
input: unpivot.empty_columns_names
edits:
  - add: format empty columns
    formula: Name
  - {add: Probe, value: empty_columns}
keep: [Probe, format empty columns]
