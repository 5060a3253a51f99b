kind: stack
name: stack_positions_step
title: Try stack positions
group: rows
inputs: [filter.one, source.rows]
match_by: position
