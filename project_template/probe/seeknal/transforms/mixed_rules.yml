kind: transform
name: mixed_rules
title: Probe mixed rules
group: rows
input: filter.mixed_rules_step
edits:
  - add: Mixed filter rules
    formula: TO_TEXT(Id)
  - {add: Probe, value: mixed_rules}
keep: [Probe, Mixed filter rules]
