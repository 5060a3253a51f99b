"""A kind's settings are typed."""

import subprocess
import sys
from pathlib import Path

import savflow

KIND = """\
from savflow.core.specs import SampleKeys, SampleSpec
from savflow.graph.expansion import Expansion
from savflow.kinds.base import Kind


class Tiny(Kind[SampleSpec, None]):
    def expand(self, spec: SampleSpec, expansion: Expansion) -> None:
        expansion.input(spec["input"])
        expansion.input(spec["inptu"])


written: SampleKeys = {"rosw": 1}
"""


def test_mypy_catches_a_misspelt_key(tmp_path):
    (tmp_path / "tiny.py").write_text(KIND)
    # Reading only the two modules that define the types keeps this quick.
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\nmypy_path = {Path(savflow.__file__).parent.parent}\nfollow_imports = skip\n"
        "[mypy-savflow.core.specs,savflow.kinds.base]\nfollow_imports = silent\n"
    )
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "tiny.py"], cwd=tmp_path, capture_output=True, text=True
    )

    read, written = (line for line in checked.stdout.splitlines() if ": error:" in line)
    assert 'tiny.py:9: error: TypedDict "SampleSpec" has no key "inptu"' in read
    assert 'tiny.py:12: error: Extra key "rosw" for TypedDict "SampleKeys"' in written
