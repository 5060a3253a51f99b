kind: filter
name: one
title: Keep one row
description: Its Word and Amount are null.
group: load
input: transform.prepared
where: Id = 4
