# Reads JSON text: `flatten` makes a column of each key, `explode` a row of each element of an array.
kind: json
name: $name
input: $input
column: $column
mode: flatten
# keep_input: true    # with `flatten`, keep the JSON column too
# The new columns depend on the data. `savflow dry-run` prints a list to paste here; nested keys read `a.b`.
# columns:
#   id: integer
#   customer.name: string
