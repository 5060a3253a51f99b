kind: deduplicate
name: flag_step
title: Try flag
group: rows
input: transform.prepared
keys: [Amount]
duplicates: flag
