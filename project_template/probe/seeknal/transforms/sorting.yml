kind: transform
name: sorting
title: Probe sorting
group: rows
input: transform.prepared
edits:
  - {add: Up, window: ROW_NUM(), sort: [Word]}
  - {add: Down, window: ROW_NUM(), sort: [Word: desc]}
  - add: Sorting
    formula: CONCAT(COALESCE(TO_TEXT(Word), "null"), ":", TO_TEXT(Up), ":", TO_TEXT(Down))
  - {add: Probe, value: sorting}
keep: [Probe, Sorting]
