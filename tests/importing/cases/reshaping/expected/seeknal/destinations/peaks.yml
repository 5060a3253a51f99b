kind: destination
name: peaks
input: unpivot.beds_down
file: peaks.csv
