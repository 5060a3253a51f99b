kind: transform
name: xml_namespaces
title: Probe xml namespaces
group: shapes
input: xml.xml_namespaces_step
edits:
  - add: xml namespaces
    formula: COALESCE(TO_TEXT(Spaced), "null")
  - {add: Probe, value: xml_namespaces}
keep: [Probe, xml namespaces]
