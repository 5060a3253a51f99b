# Pairs every row of `input` with every row of a small table, such as each account with each scenario.
kind: explode
name: $name
input: $input
with: $with
# Stop if the small table has grown past this many rows:
# max_rows: 50
