kind: destination
name: unknown_scans
input: blend.free_riders.right_unmatched
file: unknown_scans.csv
