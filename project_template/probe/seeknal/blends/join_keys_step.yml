kind: blend
name: join_keys_step
title: Try join keys
group: rows
left: filter.one
right: transform.narrow
join: full
on: [Id]
