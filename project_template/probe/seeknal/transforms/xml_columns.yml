kind: transform
name: xml_columns
title: Probe xml columns
group: shapes
input: unpivot.xml_columns_names
edits:
  - add: xml columns
    formula: CONCAT(Name, "=", COALESCE(TO_TEXT(Value), "null"))
  - {add: Probe, value: xml_columns}
keep: [Probe, xml columns]
