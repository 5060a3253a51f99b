kind: filter
name: mixed_rules_step
title: Try mixed rules
group: rows
input: transform.prepared
rules:
  - {column: Id, op: "=", value: 1}
  - {column: Id, op: ">", value: 1, joiner: or}
  - {column: Id, op: ">", value: 3, joiner: and}
