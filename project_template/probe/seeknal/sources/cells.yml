kind: source
name: cells
description: An untidy file. Upload it as it is, and let Savant choose the types.
group: rows
path: data/samples/cells.csv
skip_rows: 2
