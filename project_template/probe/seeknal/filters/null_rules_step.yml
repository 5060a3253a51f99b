kind: filter
name: null_rules_step
title: Try null rules
group: rows
input: transform.prepared
rules:
  - {column: Word, op: "!=", value: a}
