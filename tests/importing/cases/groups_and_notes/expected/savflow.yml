name: Orchard harvest
groups:
  collect:
    description: Both fields' crates.
    color: hsl(96, 40%, 80%)
environments:
  dev:
    bindings:
      source.hill_field: phdontnyta
      source.river_field: vudalmpeqg
      destination.prize_list: {system: esaqclblrg, folder: 'https://files.example.invalid/orchard'}
