kind: transform
name: text_rules
title: Probe text rules
group: rows
input: filter.text_rules_step
edits:
  - add: Text in filter rules
    formula: Word
  - {add: Probe, value: text_rules}
keep: [Probe, Text in filter rules]
