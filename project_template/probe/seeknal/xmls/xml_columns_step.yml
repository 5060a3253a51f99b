kind: xml
name: xml_columns_step
title: Try xml columns
group: shapes
input: transform.documents
column: Xml
mode: extract
columns: {"@id": string, Line.Qty: string}
