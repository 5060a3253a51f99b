# Pairs rows whose texts are alike, by AI, and adds `Confidence Score`. A row can match several;
# one that matches none is dropped. Only Savant makes the calls.
kind: fuzzy_match
name: $name
left: $left
right: $right
on: $on
# A local run reads the pairs from a file with both columns and `Confidence Score`, or else skips this node.
# recorded: data/matches.csv
