kind: transform
name: json_paths
title: Probe json paths
group: formulas
input: filter.one
edits:
  - add: JSON_FIELD
    formula: >-
      CONCAT(COALESCE(TO_TEXT(JSON_FIELD('{"a": {"b": [7]}}', "$.a.b[0]")), "null"), "|",
      COALESCE(TO_TEXT(JSON_FIELD("{", "$.a")), "null"))
  - {add: Probe, value: json_paths}
keep: [Probe, JSON_FIELD]
