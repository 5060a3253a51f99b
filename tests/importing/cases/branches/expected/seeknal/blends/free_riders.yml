kind: blend
name: free_riders
left: filter.paid_fare.false
right: blend.boarded.right_unmatched
on:
  - {left: Ticket, right: Barcode}
