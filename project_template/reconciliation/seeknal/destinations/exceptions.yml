kind: destination
name: exceptions
title: Exceptions tab
group: deliver
input: stack.exceptions
file: reconciliation.xlsx
tab: Exceptions
sort: [Exception, Date, Reference]
