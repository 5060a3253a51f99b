# Reads XML text: `select` makes a row of each match of a path, `extract` a column of each element,
# and `to_json` rewrites it as JSON. Most often a `select` node feeds an `extract` node.
kind: xml
name: $name
input: $input
column: $column
mode: extract
# path: /Invoice/Line    # with `select`
# unwrap: false          # keep the outer element
# namespaces: true       # a path needs this to match XML that has `xmlns`
# The new columns depend on the data. `savflow dry-run` prints a list to paste here.
# columns:
#   Amount: decimal(2)
