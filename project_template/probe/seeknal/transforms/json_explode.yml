kind: transform
name: json_explode
title: Probe json explode
group: shapes
input: json.json_explode_step
edits:
  - add: json explode
    formula: COALESCE(TO_TEXT(Array), "null")
  - {add: Probe, value: json_explode}
keep: [Probe, json explode]
