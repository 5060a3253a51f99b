kind: destination
name: proof
title: Proof tab
group: deliver
input: transform.proof
file: reconciliation.xlsx
tab: Proof
