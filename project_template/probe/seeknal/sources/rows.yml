kind: source
name: rows
description: Nulls, ties and a chain of parents.
group: load
path: data/samples/rows.csv
columns: {Id: integer, Parent: integer, Key: string, Word: string, Amount: number, Day: date}
