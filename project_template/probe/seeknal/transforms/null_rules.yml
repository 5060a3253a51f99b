kind: transform
name: null_rules
title: Probe null rules
group: rows
input: filter.null_rules_step
edits:
  - add: Nulls in filter rules
    formula: COALESCE(TO_TEXT(Word), "null")
  - {add: Probe, value: null_rules}
keep: [Probe, Nulls in filter rules]
