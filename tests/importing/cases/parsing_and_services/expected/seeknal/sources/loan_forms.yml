kind: source
name: loan_forms
connector: onedrive
binary: true
