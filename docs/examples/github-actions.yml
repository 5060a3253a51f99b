# Save this as .github/workflows/savflow.yml, and fill in SAVFLOW.
name: savflow

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  SAVFLOW: git+URL-OF-SAVFLOWS-REPOSITORY@A-TAG-OR-COMMIT

jobs:
  savflow:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2  # the diff needs the commit before this one
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$SAVFLOW"

      - name: Check every project
        run: savflow check --all --format github

      - name: Run the test cases
        if: ${{ !cancelled() }}
        run: savflow test --all --junit savflow-tests.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: savflow-tests
          path: savflow-tests.xml

      - name: Describe the change
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        # HEAD is GitHub's merge of the pull request, and HEAD^1 is the branch that it was merged into.
        run: savflow diff --all 'HEAD^1' HEAD --format markdown >> "$GITHUB_STEP_SUMMARY"
