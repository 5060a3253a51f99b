kind: sample
name: heaviest
input: deduplicate.one_weighing
rows: 10
sort: [Kg: desc]
