kind: blend
name: unmatched_step
title: Try unmatched
group: rows
left: filter.one
right: transform.narrow
join: unmatched
on: [Id]
