kind: transform
name: mixed_types
title: Probe mixed types
group: formulas
input: filter.one
edits:
  - add: Integers and numbers
    formula: CONCAT(TO_TEXT(Id + 1), "|", TO_TEXT(Id + 1.0), "|", TO_TEXT(IF(Id = 4, 1, 2.5)))
  - add: Dates beside datetimes
    formula: >-
      CONCAT(TO_TEXT(MIDNIGHT(Day) = TO_DATETIME("2025-02-02 00:00:00")), "|",
      TO_TEXT(MIDNIGHT(Day) < TO_DATETIME("2025-02-02 00:00:01")))
  - {add: Probe, value: mixed_types}
keep: [Probe, Integers and numbers, Dates beside datetimes]
