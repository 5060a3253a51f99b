kind: explode
name: explode_step
title: Try explode
group: shapes
input: filter.one
with: transform.documents
