kind: transform
name: column_ids
title: Probe column ids
group: rows
input: filter.one
edits:
  - {add: A b, value: first}
  - {add: A_b, value: second}
  - add: Column ids
    formula: CONCAT(`A b`, "|", A_b)
  - {add: Probe, value: column_ids}
keep: [Probe, Column ids]
