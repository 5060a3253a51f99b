kind: stack
name: all_crates
group: collect
inputs: [source.river_field, source.hill_field]
