kind: transform
name: operators
title: Probe operators
group: formulas
input: filter.one
edits:
  - add: Operator precedence
    formula: >-
      CONCAT(TO_TEXT(2 + 3 * -Id), "|",
      TO_TEXT(Id = 4 OR Id = 1 AND Id = 2), "|",
      TO_TEXT(NOT Id = 4 AND Id = 1))
  - add: Nulls in formulas
    formula: >-
      CONCAT(COALESCE(TO_TEXT(Amount + 1), "null"), "|",
      COALESCE(TO_TEXT(Amount > 1 OR Id = 4), "null"), "|",
      COALESCE(TO_TEXT(Amount > 1 AND Id = 1), "null"), "|",
      IF(Amount > 1, "then", "else"))
  - add: Division
    formula: CONCAT(TO_TEXT(7 / Id), "|", COALESCE(TO_TEXT(1 / (Id - 4)), "null"))
  - add: Case in comparisons
    formula: >-
      CONCAT(TO_TEXT("a" = "A"), "|",
      TO_TEXT("abc" LIKE "A%"), "|",
      TO_TEXT("abc" LIKE "a_c"), "|",
      TO_TEXT(CONTAINS("abc", "B")))
  - {add: Probe, value: operators}
keep: [Probe, Operator precedence, Nulls in formulas, Division, Case in comparisons]
