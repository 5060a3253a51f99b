kind: transform
name: explode
title: Probe explode
group: shapes
input: unpivot.explode_names
edits:
  - add: explode columns
    formula: Name
  - {add: Probe, value: explode}
keep: [Probe, explode columns]
