name: $name
# description: What this workflow is for, and who reads its outputs.

# Formulas read a parameter as @min_amount.
# parameters:
#   min_amount: 100
