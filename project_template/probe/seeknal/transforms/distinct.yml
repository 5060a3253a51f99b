kind: transform
name: distinct
title: Probe distinct
group: rows
input: deduplicate.distinct_step
edits:
  - add: Distinct mode
    formula: TO_TEXT(Id)
  - {add: Probe, value: distinct}
keep: [Probe, Distinct mode]
