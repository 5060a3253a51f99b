kind: destination
name: matched
title: Matched tab
group: deliver
input: filter.exact
file: reconciliation.xlsx
tab: Matched
sort: [Line]
