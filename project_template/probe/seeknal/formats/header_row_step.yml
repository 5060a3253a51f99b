kind: format
name: header_row_step
title: Try header row
group: shapes
input: transform.narrow
header_row: 1
columns: {"1": integer, x: string, a: string}
