kind: destination
name: makers
input: xml.read_the_maker
file: makers.csv
