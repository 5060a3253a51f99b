# An adapter picks, names and types columns in the middle of a workflow. A source's `columns` already build one.
kind: adapter
name: $name
input: $input
# To rename a column, write it as `Net: {type: decimal(2), from: Net Amount}`. A value that does not fit becomes blank.
columns:
  $columns
# Columns that are not listed are dropped, unless:
# other_columns: keep
