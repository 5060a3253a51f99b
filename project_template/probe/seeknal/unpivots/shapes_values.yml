kind: unpivot
name: shapes_values
title: List the shapes values
description: Every column but Probe is an assumption, so deleting a probe breaks nothing here.
group: shapes
input: stack.shapes_probes
keep: [Probe]
names_to: Assumption
