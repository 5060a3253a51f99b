kind: transform
name: escapes
title: Probe escapes
group: formulas
input: filter.one
edits:
  - add: Escapes in text
    formula: CONCAT(TO_TEXT(LENGTH("\\\"\n\t")), "|", "\u0041", "|", TO_TEXT(LENGTH("\d")))
  - {add: Probe, value: escapes}
keep: [Probe, Escapes in text]
