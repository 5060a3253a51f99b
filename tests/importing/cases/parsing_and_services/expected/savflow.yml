name: Museum loans
environments:
  dev:
    bindings:
      source.objects: jfxazfozwm
      source.insurers: tnpvdttlnd
      source.loan_forms: easnlgqajy
