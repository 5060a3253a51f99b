kind: source
name: tide_table
