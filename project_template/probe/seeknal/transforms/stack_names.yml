kind: transform
name: stack_names
title: Probe stack names
group: rows
input: stack.stack_names_step
edits:
  - add: Stacked columns
    formula: CONCAT(COALESCE(TO_TEXT(Id), "null"), "|", COALESCE(TO_TEXT(Day), "null"))
  - {add: Probe, value: stack_names}
keep: [Probe, Stacked columns]
