"""What the tests of rules, profiles, features and metrics share."""

import json

import pytest

from support import Folder, files_in


def close(rows):
    """Rows to compare with computed ones, whose numbers may differ in their last digits."""
    return [
        {
            name: pytest.approx(value, rel=1e-9, abs=1e-9) if isinstance(value, float) else value
            for name, value in row.items()
        }
        for row in rows
    ]


def mistakes(project):
    """Every diagnostic of the project. A node's body starts on line 3."""
    return [(found["code"], found["node"], found["line"]) for found in project.diagnostics()]


def step_titles(project):
    return [node["name"] for node in project.built()["nodes"]]


def rows_through_savant(project, reference, *options):
    """The node's rows once it is built, checked strictly as a workflow file, and imported again."""
    project.node("destination.published", f"input: {reference}")
    return delivered_by_import(project, "published", *options)


def delivered_by_import(project, destination, *options):
    sources = [file.stem for file in files_in(project.root, "seeknal/sources/*")]
    for name in sources:
        project("bind", f"source.{name}", f"dataset{name}")
    built = project.root / project("build", "--strict", "--format", "json").json["path"]
    found = project("check", built, "--strict", "--format", "json", code=None).json["diagnostics"]
    assert found == []
    copy = Folder(project.root.parent / "imported")
    project("import", built, copy.root)
    for file in files_in(copy.root, "seeknal/sources/*"):
        path = json.dumps(str(project.root / f"data/{file.stem}.csv"))
        file.write_text(f"{file.read_text(encoding='utf-8')}path: {path}\n", encoding="utf-8")
    return copy.rows(f"destination.{destination}", *options)
