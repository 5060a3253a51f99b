kind: transform
name: formulas_report
title: Bracket the values
description: Brackets keep a spreadsheet from reading a value as a number or a date.
group: formulas
input: filter.formulas_found
edits:
  - replace: Value
    formula: CONCAT("[", Value, "]")
keep: [Assumption, Value]
