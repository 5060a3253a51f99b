kind: blend
name: boarded
left: filter.paid_fare
right: source.gate_scans
on:
  - {left: Ticket, right: Barcode}
