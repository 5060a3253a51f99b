kind: transform
name: pair_differences
title: Differences within pairs
group: review
input: reconcile.bank
keep: [Amount Difference]
