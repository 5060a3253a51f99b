kind: transform
name: cells
title: Probe cells
group: rows
input: source.cells
edits:
  - add: CSV cells
    formula: CONCAT(TO_TEXT(Id), "|", COALESCE(TO_TEXT(Text), "null"))
  - add: CSV types
    formula: >-
      CONCAT(COALESCE(TO_TEXT(Id), "null"), "|",
      COALESCE(TO_TEXT(Day), "null"), "|",
      COALESCE(TO_TEXT(Flag), "null"))
  - add: dataset blank rows
    formula: COALESCE(TO_TEXT(Id), "null")
  - add: dataset skipped rows
    formula: TO_TEXT(Id)
  - {add: Probe, value: cells}
drop: [Id, Text, Day, Flag]
