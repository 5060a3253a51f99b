kind: transform
name: xml_select
title: Probe xml select
group: shapes
input: xml.xml_select_step
edits:
  - add: xml select
    formula: COALESCE(TO_TEXT(Xml), "null")
  - {add: Probe, value: xml_select}
keep: [Probe, xml select]
