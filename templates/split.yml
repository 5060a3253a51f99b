# Cuts text at a separator, into a row or a column for each part.
kind: split
name: $name
input: $input
column: $column
separator: ","
into: rows    # or columns, which are named `<column> Split 1`, `<column> Split 2` and so on
columns: $columns
# trim: false          # keep spaces around each part
# keep_input: false    # remove the column that was cut
