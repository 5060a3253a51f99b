# Reads JSON text: `flatten` makes a column of each key, `explode` a row of each element of an array.
kind: json
name: $name
input: $input
column: $column
mode: flatten
# keep_input: true    # with `flatten`, keep the JSON column too
# The data decides the new columns. `savflow dry-run` offers the list that it sees; nested keys read `a.b`.
# columns:
#   id: integer
#   customer.name: string
