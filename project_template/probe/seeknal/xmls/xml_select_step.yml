kind: xml
name: xml_select_step
title: Try xml select
group: shapes
input: transform.documents
column: Xml
mode: select
path: /r/Line/Qty[1]
columns: {}
