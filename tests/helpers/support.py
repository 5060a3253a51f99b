"""Real project folders for tests, driven through the commands."""

import contextlib
import csv
import io
import json
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest

from savflow.commands.app import run

REPOSITORY = Path(__file__).resolve().parents[2]
SAVFLOW = [sys.executable, "-m", "savflow"]


def shared(path):
    """A file or folder of the material that lies beside the repository, or else skips the test."""
    found = REPOSITORY.parent / "shared" / path
    if not found.exists():
        pytest.skip(f"needs ../shared/{path}, which is not part of the repository")
    return found


def files_in(folder, pattern):
    """The matching paths, sorted. Fails if there are none, so that no test passes by looping over nothing."""
    found = sorted(folder.glob(pattern))
    assert found, f"nothing in {folder} matches {pattern}"
    return found


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)


def savflow(*arguments, cwd, code=0):
    """Runs a command in this process and asserts its exit code, unless `code` is None."""
    out, err, stdin = io.StringIO(), io.StringIO(), sys.stdin
    sys.stdin = io.StringIO()
    try:
        with contextlib.chdir(cwd), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            result = Result(run([str(argument) for argument in arguments]), out.getvalue(), err.getvalue())
    finally:
        sys.stdin = stdin
    if "internal error" in result.text:
        log = result.text.partition("the log at ")[2].partition(".log")[0] + ".log"
        pytest.fail(Path(log).read_text())
    assert code is None or result.code == code, result.text
    return result


class Folder:
    """A project that a test writes file by file."""

    def __init__(self, root):
        self.root = root

    def __call__(self, *arguments, code=0):
        return savflow(*arguments, cwd=self.root, code=code)

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode()
        )
        return file

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def node(self, node_id, body):
        """Writes an applied node. `body` starts on the file's third line."""
        kind, name = node_id.split(".")
        return self.write(f"seeknal/{kind}s/{name}.yml", _node_text(kind, name, body))

    def draft(self, node_id, body):
        kind, name = node_id.split(".")
        return self.write(f".seeknal/drafts/draft_{kind}_{name}.yml", _node_text(kind, name, body))

    def source(self, name, columns, rows=()):
        """A source with its CSV file; `columns` maps names to types."""
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([list(columns), *rows])
        self.write(f"data/{name}.csv", text.getvalue().encode())
        declared = "".join(
            f"  {json.dumps(column, ensure_ascii=False)}: {type_}\n" for column, type_ in columns.items()
        )
        return self.node(f"source.{name}", f"path: data/{name}.csv\ncolumns:\n{declared}")

    def diagnostics(self, severity=None):
        found = self("check", "--format", "json", code=None).json["diagnostics"]
        return [diagnostic for diagnostic in found if severity in (None, diagnostic["severity"])]

    def codes(self, severity="error"):
        return [diagnostic["code"] for diagnostic in self.diagnostics(severity)]

    def rows(self, node, *options):
        """Every row of a node, as dicts."""
        return self("inspect", node, "--limit", "0", "--format", "json", *options).json["rows"]

    def built(self, *options):
        return json.loads((self.root / self("build", "--format", "json", *options).json["path"]).read_bytes())

    def git(self, *arguments):
        return subprocess.run(
            ["git", *arguments], cwd=self.root, check=True, capture_output=True, text=True
        ).stdout

    def commit(self, message="Change"):
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "-m", message)

    def contents(self):
        """Every file's bytes, to show that a command changed nothing."""
        files = (file for file in self.root.rglob("*") if file.is_file() and ".git" not in file.parts)
        return {file.relative_to(self.root).as_posix(): file.read_bytes() for file in files}


def _node_text(kind, name, body):
    return f"kind: {kind}\nname: {name}\n{textwrap.dedent(body).strip()}\n".encode()
