kind: transform
name: unmatched
title: Probe unmatched
group: rows
input: blend.unmatched_step
edits:
  - add: Joins without the matched region
    formula: CONCAT(COALESCE(TO_TEXT(Id), "null"), ":", COALESCE(TO_TEXT(`Id (rhs)`), "null"))
  - {add: Probe, value: unmatched}
keep: [Probe, Joins without the matched region]
