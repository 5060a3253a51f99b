kind: destination
name: catalogue
input: api.ask_the_catalogue
file: catalogue.csv
