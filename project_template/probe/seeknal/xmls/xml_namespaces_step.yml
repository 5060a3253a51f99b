kind: xml
name: xml_namespaces_step
title: Try xml namespaces
group: shapes
input: transform.documents
column: Spaced
mode: select
path: /r/v
columns: {}
