kind: destination
name: copy
input: source.tide_table
file: copy.csv
