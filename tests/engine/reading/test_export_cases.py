"""The awkward exports that lie beside the repository, each judged as their README says."""

import csv
import io
import json
import re
from decimal import Decimal

import pytest

from support import REPOSITORY, shared

CASES = sorted(path.parent.name for path in (REPOSITORY.parent / "shared/cases/exports").glob("*/case.json"))


@pytest.mark.parametrize("name", CASES)
def test_an_untouched_draft_reads_the_export(project, name):
    folder = shared(f"cases/exports/{name}")
    case = json.loads((folder / "case.json").read_text())
    project.write(f"data/{case['file']}", (folder / case["file"]).read_bytes())
    messages, table = read(project, f"data/{case['file']}")

    def says(key):
        return key in case and any(
            re.search(case[key], line, re.IGNORECASE) for line in messages.splitlines()
        )

    assert "message" not in case or says("message"), messages
    if "rows" not in case or (table is None and says("or_message")):
        return
    assert table is not None, messages
    header, *rows = table
    assert len(rows) == case["rows"], messages
    if says("or_message"):
        return
    types = [row[1] for row in table_of(project("inspect", "source.s", "--schema", "--format", "csv"))[1:]]

    def column(key, *allowed):
        at = int(key[1:]) - 1 if key.startswith("#") else header.index(key)
        assert types[at].partition("(")[0] in allowed, messages
        return [row[at] for row in rows]

    for key, expected in case.get("sums", {}).items():
        assert sum(Decimal(cell or 0) for cell in column(key, "integer", "decimal", "number")) == Decimal(
            str(expected)
        )
    for key, expected in case.get("dates", {}).items():
        days = [cell[:10] for cell in column(key, "date", "datetime") if cell]
        assert [min(days), max(days)] == expected
    for key, expected in case.get("texts", {}).items():
        assert [cell.strip() for cell in column(key, "string")] == expected


def read(project, path):
    """All that the commands say, and the table with its header, unless they refuse the file."""
    messages = ""
    for command in (("draft", "source", "s", "--from", path), ("apply", "--yes")):
        result = project(*command, code=None)
        messages += result.text
        if result.code:
            return messages, None
    result = project("inspect", "source.s", "--limit", "0", "--format", "csv", code=None)
    messages += project.read("seeknal/sources/s.yml") + result.err
    return messages, None if result.code else table_of(result)


def table_of(result):
    return list(csv.reader(io.StringIO(result.out)))
