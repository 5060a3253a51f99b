kind: transform
name: formats
title: Probe formats
group: formulas
input: filter.one
edits:
  - add: Formats
    formula: CONCAT(TO_TEXT(Day, "EEE d MMM yyyy"), "|", TO_TEXT(0.125, "0.00"))
  - {add: Probe, value: formats}
keep: [Probe, Formats]
