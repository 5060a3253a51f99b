kind: transform
name: computed_branches
title: Probe computed branches
group: formulas
input: filter.one
edits:
  - add: Computed branches
    formula: CONCAT(TO_TEXT(IF(Id = 4, Id * 2, Id)), "|", TO_TEXT(CASE WHEN Id = 1 THEN Id ELSE Id + 1 END))
  - {add: Probe, value: computed_branches}
keep: [Probe, Computed branches]
