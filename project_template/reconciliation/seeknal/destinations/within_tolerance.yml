kind: destination
name: within_tolerance
title: Within tolerance tab
group: deliver
input: filter.exact.false
file: reconciliation.xlsx
tab: Within tolerance
sort: [Line]
