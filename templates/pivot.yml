# Makes a column of each value of `names_from`. Every column that it does not use groups the rows,
# so drop those that you do not want first.
kind: pivot
name: $name
input: $input
names_from: $names_from
values: $values
# The data decides the new columns. `savflow dry-run` offers the list that it sees.
# columns: {Q1: number, Q2: number}
