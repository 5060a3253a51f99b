kind: transform
name: rows_joined
title: Join the rows values
group: rows
input: filter.rows_found
edits:
  - add: Cell
    formula: CONCAT("[", Value, "]")
  - add: Cells
    window: JOIN_STR(Cell, " ")
    partition_by: [Assumption]
    sort: [Cell]
drop: [Value]
