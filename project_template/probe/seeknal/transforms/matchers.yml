kind: transform
name: matchers
title: Probe matchers
group: shapes
input: unpivot.matchers_names
edits:
  - add: format matchers
    formula: Name
  - {add: Probe, value: matchers}
keep: [Probe, format matchers]
