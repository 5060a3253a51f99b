kind: transform
name: stack_positions
title: Probe stack positions
group: rows
input: stack.stack_positions_step
edits:
  - add: Stacks by position
    formula: CONCAT(COALESCE(TO_TEXT(Id), "null"), ":", COALESCE(TO_TEXT(Soft), "null"))
  - add: Added columns
    formula: CONCAT(COALESCE(TO_TEXT(Id), "null"), ":", COALESCE(TO_TEXT(Word), "null"))
  - {add: Probe, value: stack_positions}
keep: [Probe, Stacks by position, Added columns]
