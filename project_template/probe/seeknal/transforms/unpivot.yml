kind: transform
name: unpivot
title: Probe unpivot
group: shapes
input: unpivot.unpivot_step
edits:
  - add: unpivot values
    formula: CONCAT(Name, "=", COALESCE(TO_TEXT(Value), "null"))
  - {add: Probe, value: unpivot}
keep: [Probe, unpivot values]
