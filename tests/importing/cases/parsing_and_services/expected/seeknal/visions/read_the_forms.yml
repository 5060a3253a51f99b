kind: vision
name: read_the_forms
input: source.loan_forms
prompt: Give the lender and the end date as JSON.
