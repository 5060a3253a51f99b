kind: reconcile
name: bank
group: pair
left: transform.signed
right: source.ledger
amount: {left: Amount, right: Booked, tolerance: "@tolerance"}
date: {left: Date, right: Posted, days: "@days_apart"}
sort: {left: [Line], right: [Entry]}
