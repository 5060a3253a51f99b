kind: transform
name: fill
title: Probe fill
group: shapes
input: format.fill_step
edits:
  - add: format fill
    formula: >-
      CONCAT(TO_TEXT(Id), ":",
      COALESCE(TO_TEXT(Soft), "null"), ":",
      COALESCE(TO_TEXT(TO_INTEGER(Amount)), "null"))
  - {add: Probe, value: fill}
keep: [Probe, format fill]
