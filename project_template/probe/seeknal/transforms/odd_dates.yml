kind: transform
name: odd_dates
title: Probe odd dates
group: formulas
input: filter.one
edits:
  - add: Impossible dates
    formula: COALESCE(TO_TEXT(DATE(2025, Id, 31)), "null")
  - add: DATE_ADD with a fraction
    formula: >-
      CONCAT(TO_TEXT(DATE_ADD(TO_DATETIME("2025-01-01 00:00:00"), 1.5, "day")), "|",
      TO_TEXT(DATE_ADD(Day, 1.5, "day")))
  - {add: Probe, value: odd_dates}
keep: [Probe, Impossible dates, DATE_ADD with a fraction]
