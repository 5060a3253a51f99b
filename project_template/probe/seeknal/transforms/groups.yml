kind: transform
name: groups
title: Probe groups
group: rows
input: summarize.groups_step
edits:
  - add: Null keys in groups
    formula: CONCAT(TO_TEXT(Start), ":", COALESCE(TO_TEXT(Soft), "null"), ":", TO_TEXT(Size))
  - add: Nulls in aggregates
    formula: >-
      CONCAT(TO_TEXT(Start), ":",
      COALESCE(TO_TEXT(Keys), "null"), ":",
      COALESCE(TO_TEXT(Parents), "null"), ":",
      COALESCE(TO_TEXT(Joined), "null"))
  - add: Statistics
    formula: >-
      CONCAT(TO_TEXT(Start), ":",
      COALESCE(TO_TEXT(Middle), "null"), ":",
      COALESCE(TO_TEXT(Spread), "null"))
  - {add: Probe, value: groups}
keep: [Probe, Null keys in groups, Nulls in aggregates, Statistics]
