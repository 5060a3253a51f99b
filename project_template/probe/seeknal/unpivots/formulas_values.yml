kind: unpivot
name: formulas_values
title: List the formulas values
description: Every column but Probe is an assumption, so deleting a probe breaks nothing here.
group: formulas
input: stack.formulas_probes
keep: [Probe]
names_to: Assumption
