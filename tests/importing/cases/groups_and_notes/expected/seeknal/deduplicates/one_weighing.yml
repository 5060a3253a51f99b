kind: deduplicate
name: one_weighing
input: stack.all_crates
keys: [Crate]
sort: [Kg: desc]
