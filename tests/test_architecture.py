"""A contributor who follows the architecture page gets a kind that works."""

import json
import os
import re
import shutil
import subprocess

from savflow.core import registry
from support import REPOSITORY, SAVFLOW

PAGE = (REPOSITORY / "docs/architecture.md").read_text(encoding="utf-8")


def test_the_example_kind_drafts_builds_and_runs(project, tmp_path):
    package = shutil.copytree(REPOSITORY / "cli/savflow", tmp_path / "site/savflow")
    for folder in ("registry", "templates"):
        shutil.copytree(REPOSITORY / folder, package / folder)
    files = dict(re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
    assert len(files) == 3
    for path, content in files.items():
        (package / path.removeprefix("cli/savflow/")).write_text(content, encoding="utf-8")

    def savflow(command):
        environment = os.environ | {"PYTHONPATH": str(package.parent)}
        done = subprocess.run(
            [*SAVFLOW, *command.split()], cwd=project.root, env=environment, capture_output=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    project.source("orders", {"Amount": "number"}, [[1], [3]])
    for command in (
        "draft share s --input orders",
        "draft destination out --input share.s",
        "apply --yes",
        "build",
    ):
        savflow(command)
    rows = json.loads(savflow("inspect share.s --format json"))["rows"]
    assert rows == [{"Amount": 1, "Share": 0.25}, {"Amount": 3, "Share": 0.75}]


def test_the_example_function_is_the_one_in_the_table():
    [entry] = re.findall(r'^"ABS": (\{.*?^\})', PAGE, re.MULTILINE | re.DOTALL)
    assert json.loads(entry) == registry.table("functions.json")["functions"]["ABS"]


def test_the_page_names_every_folder():
    folders = [
        path.name for path in (REPOSITORY / "cli/savflow").iterdir() if (path / "__init__.py").exists()
    ]
    assert folders and [name for name in folders if f"`{name}/`" not in PAGE] == []
