kind: transform
name: hierarchy
title: Probe hierarchy
group: shapes
input: hierarchy.hierarchy_step
edits:
  - add: hierarchy chain
    formula: Chain
  - {add: Probe, value: hierarchy}
keep: [Probe, hierarchy chain]
