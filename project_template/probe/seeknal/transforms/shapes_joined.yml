kind: transform
name: shapes_joined
title: Join the shapes values
group: shapes
input: filter.shapes_found
edits:
  - add: Cell
    formula: CONCAT("[", Value, "]")
  - add: Cells
    window: JOIN_STR(Cell, " ")
    partition_by: [Assumption]
    sort: [Cell]
drop: [Value]
