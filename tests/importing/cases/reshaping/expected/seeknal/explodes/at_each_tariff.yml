kind: explode
name: at_each_tariff
input: rollup.by_month
with: source.tariffs
max_rows: 20
