# Follows each row's parents up to its root, as in an org chart or a chart of accounts. Each
# calculation covers the row and its ancestors, not its children. A blank parent marks a root.
kind: hierarchy
name: $name
input: $input
id: $id
parent: $parent
aggregates:
  $aggregates
