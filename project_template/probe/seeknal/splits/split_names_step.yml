kind: split
name: split_names_step
title: Try split names
group: shapes
input: transform.documents
column: Parts
separator: ";"
into: columns
columns: {Parts Split 1: string, Parts Split 2: string, Parts Split 3: string}
