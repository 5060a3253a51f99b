kind: filter
name: shapes_found
title: Keep the shapes values
group: shapes
input: unpivot.shapes_values
where: Value IS NOT NULL
