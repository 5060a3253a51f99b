kind: destination
name: passengers
input: blend.boarded
file: passengers.csv
