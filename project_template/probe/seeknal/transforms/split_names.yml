kind: transform
name: split_names
title: Probe split names
group: shapes
input: unpivot.split_names_names
edits:
  - add: split names
    formula: Name
  - {add: Probe, value: split_names}
keep: [Probe, split names]
