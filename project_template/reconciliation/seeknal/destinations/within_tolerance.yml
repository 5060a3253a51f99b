kind: destination
name: within_tolerance
title: Within tolerance tab
group: deliver
input: filter.exact.false
file: reconciliation.xlsx
tab: Within tolerance
sort: [Line]
decimals: {Amount: 2, Booked: 2, Amount Difference: 2}
