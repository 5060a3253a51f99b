kind: unpivot
name: rows_values
title: List the rows values
description: Every column but Probe is an assumption, so deleting a probe breaks nothing here.
group: rows
input: stack.rows_probes
keep: [Probe]
names_to: Assumption
