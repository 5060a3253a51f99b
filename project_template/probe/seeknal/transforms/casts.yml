kind: transform
name: casts
title: Probe casts
group: formulas
input: filter.one
edits:
  - add: Casts
    formula: >-
      CONCAT(COALESCE(TO_TEXT(TO_NUMBER(" 1e3 ")), "null"), "|",
      COALESCE(TO_TEXT(TO_INTEGER(-12.7)), "null"), "|",
      COALESCE(TO_TEXT(TO_NUMBER(CONCAT("1,23", TO_TEXT(Id)))), "null"), "|",
      COALESCE(TO_TEXT(TO_BOOLEAN("Y")), "null"))
  - add: Numbers as text
    formula: CONCAT(TO_TEXT(1.0), "|", TO_TEXT(12345678.9))
  - add: Dates from text
    formula: >-
      CONCAT(COALESCE(TO_TEXT(TO_DATE("2025-1-2")), "null"), "|",
      COALESCE(TO_TEXT(TO_DATE(CONCAT("01/02/202", TO_TEXT(Id)))), "null"), "|",
      COALESCE(TO_TEXT(TO_DATETIME("2025-01-02T03:00:00+02:00")), "null"))
  - {add: Probe, value: casts}
keep: [Probe, Casts, Numbers as text, Dates from text]
allow: {cast-blanked: The probe shows what Savant makes of values that do not fit.}
