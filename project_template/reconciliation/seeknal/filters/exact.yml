kind: filter
name: exact
title: Split off exact matches
group: review
input: reconcile.bank
where: Match = "exact"
