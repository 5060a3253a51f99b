name: Ferry boarding
environments:
  dev:
    bindings: {source.tickets: nborlbqmmw, source.gate_scans: oyxdtdpvny}
