kind: destination
name: costs
input: explode.at_each_tariff
file: costs.csv
