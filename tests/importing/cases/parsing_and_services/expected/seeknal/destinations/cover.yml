kind: destination
name: cover
input: fuzzy_match.find_the_insurer
file: cover.csv
