kind: filter
name: text_rules_step
title: Try text rules
group: rows
input: transform.prepared
rules:
  - {column: Word, op: contains, value: _}
