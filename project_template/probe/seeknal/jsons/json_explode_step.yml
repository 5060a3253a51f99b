kind: json
name: json_explode_step
title: Try json explode
group: shapes
input: transform.documents
column: Array
mode: explode
columns: {}
