kind: json
name: json_flatten_step
title: Try json flatten
group: shapes
input: transform.documents
column: Object
columns: {b: integer, a.c: boolean, d: string}
