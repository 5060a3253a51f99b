name: Tides
environments:
  dev:
    bindings: {source.tide_table: vwzcncnaty}
