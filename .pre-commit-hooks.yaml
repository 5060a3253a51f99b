- id: savflow-check
  name: savflow check
  description: Check every savflow project in the repository. Reads no data and runs none of its code.
  language: python
  entry: savflow check --all
  # One deleted file can break any other, and pre-commit does not pass deletions to `files`.
  always_run: true
  pass_filenames: false
- id: savflow-test
  name: savflow test
  description: Run the test cases of every savflow project in the repository. Runs its Python nodes.
  language: python
  entry: savflow test --all
  always_run: true
  pass_filenames: false
