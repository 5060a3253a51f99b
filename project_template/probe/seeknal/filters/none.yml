kind: filter
name: none
title: Keep no rows
group: rows
input: transform.prepared
where: Id < 0
