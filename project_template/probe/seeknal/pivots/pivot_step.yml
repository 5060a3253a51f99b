kind: pivot
name: pivot_step
title: Try pivot
group: shapes
input: transform.narrow
names_from: Key
values: COUNT(Term)
columns: {"null": integer, x: integer}
