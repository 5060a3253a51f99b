# A transform written in SQL is built as ordinary Savant steps; `savflow dry-run` lists them.
kind: transform
name: $name
inputs: $inputs
# One query in DuckDB's dialect. Read an input as ref('kind.name'), and a parameter as @name.
# A column's name goes in "double quotes", and text in 'single' ones.
# Joins, GROUP BY, WITH, subqueries and windows all work. To sort the output, give its destination a `sort`.
$query
