kind: stack
name: stack_names_step
title: Try stack names
group: rows
inputs: [filter.one, adapter.retyped]
