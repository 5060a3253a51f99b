name: Greenhouse water
environments:
  dev:
    bindings: {source.meters: phdedlnyis, source.tariffs: eennkwhzip}
