kind: deduplicate
name: distinct_step
title: Try distinct
group: rows
input: transform.narrow
keys: [Key]
mode: distinct
