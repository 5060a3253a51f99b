kind: hierarchy
name: hierarchy_step
title: Try hierarchy
group: shapes
input: transform.prepared
id: Id
parent: Parent
aggregates:
  Chain: JOIN_STR(Id, "/")
