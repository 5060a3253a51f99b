kind: destination
name: no_shows
input: blend.boarded.left_unmatched
file: no_shows.csv
