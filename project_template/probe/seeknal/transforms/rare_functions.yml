kind: transform
name: rare_functions
title: Probe rare functions
group: formulas
input: filter.one
edits:
  - add: NEXT_DAY and PREVIOUS_DAY
    formula: CONCAT(TO_TEXT(NEXT_DAY(Day)), "|", TO_TEXT(PREVIOUS_DAY(Day)))
  - add: HTML escapes
    formula: CONCAT(ESCAPE_HTML("a&'é"), "|", UNESCAPE_HTML("&amp;&eacute;"))
  - {add: Probe, value: rare_functions}
keep: [Probe, NEXT_DAY and PREVIOUS_DAY, HTML escapes]
