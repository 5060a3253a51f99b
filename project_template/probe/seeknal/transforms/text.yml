kind: transform
name: text
title: Probe text
group: formulas
input: filter.one
edits:
  - add: CONCAT
    formula: COALESCE(TO_TEXT(CONCAT("a", Word)), "null")
  - add: IS_EMPTY
    formula: CONCAT(TO_TEXT(IS_EMPTY(Word)), "|", TO_TEXT(IS_EMPTY("")), "|", TO_TEXT(IS_EMPTY(" ")))
  - add: TRIM and PROPER
    formula: CONCAT(TO_TEXT(LENGTH(TRIM(" a\t "))), "|", PROPER("o'neil smith-jones"))
  - add: Regexes
    formula: CONCAT(TO_TEXT(REGEX_MATCH("abc", "b")), "|", REGEX_REPLACE("banana", "a", "o"))
  - {add: Probe, value: text}
keep: [Probe, CONCAT, IS_EMPTY, TRIM and PROPER, Regexes]
