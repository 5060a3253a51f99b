kind: filter
name: formulas_found
title: Keep the formulas values
group: formulas
input: unpivot.formulas_values
where: Value IS NOT NULL
