kind: split
name: split_parts_step
title: Try split parts
group: shapes
input: transform.documents
column: Parts
separator: ";"
into: rows
columns: {Parts Split: string}
