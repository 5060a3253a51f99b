"""Each `cases/NAME.json` is a workflow file with one fault, and `NAME.txt` is what `check` says of it.

`tests/helpers/cases.py` says how to record them anew.
"""

from pathlib import Path

import pytest

from cases import findings_text
from support import files_in, savflow

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize("file", files_in(CASES, "*.json"), ids=lambda file: file.stem)
def test_check_gives_the_expected_findings(file, recording):
    code = 0 if file.stem.startswith(("sound", "warning")) else 1
    report = savflow("check", file.name, "--format", "json", cwd=CASES, code=code).json
    found, expected = findings_text(report["diagnostics"]), file.with_suffix(".txt")
    if recording:
        expected.write_bytes(found.encode())
    assert found == expected.read_text(encoding="utf-8")
