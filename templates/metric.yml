# A metric is one named figure. `savflow query --metrics NAME --dimensions A,B` computes it by any dimensions.
kind: metric
name: $name
$keys
# The other types:
#   ratio       `numerator` and `denominator` name two measures, which are divided once they are aggregated
#   cumulative  `measure` is added up over time; `grain_to_date: year` starts again each year
#   derived     `inputs: [metric.revenue, metric.cost]` and `expr: revenue - cost`, with no `model`
# The dimensions that this node's rows are split by. A date can name its period: Day__month.
dimensions: $dimensions
