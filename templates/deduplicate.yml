# A deduplicate keeps one whole row for each key.
kind: deduplicate
name: $name
input: $input
# Without `keys`, whole rows are compared.
keys: $keys
# The first row by this sort is the one kept.
sort: $sort
# duplicates: flag       # keep every row, and mark those that share their key
