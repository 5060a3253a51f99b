kind: json
name: form_fields
input: vision.read_the_forms
column: AI Answer
