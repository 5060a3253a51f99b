kind: transform
name: dates
title: Probe dates
group: formulas
input: filter.one
edits:
  - add: Weeks
    formula: >-
      CONCAT(TO_TEXT(WEEK(TO_DATE("2021-01-01"))), "|",
      TO_TEXT(WEEK_OF_YEAR(TO_DATE("2024-12-30"))), "|",
      TO_TEXT(WEEK(Day)))
  - add: Day and month names
    formula: CONCAT(DAY_NAME(Day), "|", MONTH_NAME(Day))
  - add: Adding months
    formula: TO_TEXT(TO_DATE("2025-01-31") + INTERVAL 1 MONTH)
  - add: DATE_DIFF
    formula: >-
      CONCAT(TO_TEXT(DATE_DIFF(TO_DATE("2025-02-28"), TO_DATE("2025-01-31"), "month")), "|",
      TO_TEXT(DATE_DIFF(Day, TO_DATE("2025-01-31"), "month")), "|",
      TO_TEXT(DATE_DIFF(TO_DATE("2025-01-20"), Day, "week")), "|",
      TO_TEXT(DATE_DIFF(TO_DATETIME("2025-01-02 01:00:00"), TO_DATETIME("2025-01-01 23:00:00"), "day")))
  - add: ROUNDUP and ROUNDDOWN
    formula: CONCAT(TO_TEXT(ROUNDUP(-1.2)), "|", TO_TEXT(ROUNDDOWN(-1.8)))
  - {add: Probe, value: dates}
keep: [Probe, Weeks, Day and month names, Adding months, DATE_DIFF, ROUNDUP and ROUNDDOWN]
