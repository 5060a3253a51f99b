kind: transform
name: join_keys
title: Probe join keys
group: rows
input: blend.join_keys_step
edits:
  - add: Join keys in the result
    formula: CONCAT(COALESCE(TO_TEXT(Id), "null"), ":", COALESCE(TO_TEXT(`Id (rhs)`), "null"))
  - {add: Probe, value: join_keys}
keep: [Probe, Join keys in the result]
