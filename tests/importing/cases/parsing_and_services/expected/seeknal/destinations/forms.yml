kind: destination
name: forms
input: json.form_fields
file: forms.csv
