"""The read-only tools. Their docstrings are the descriptions that agents see."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from itertools import islice
from os.path import isfile
from pathlib import Path

from savflow.core import registry
from savflow.core.diagnostics import SavflowError, counted, failure
from savflow.engine.session import errors_before
from savflow.graph.ids import join_reference
from savflow.mcp.base import ToolBase, at_least_one
from savflow.operations.draft import known_kind
from savflow.project.drafts import drafted_nodes, files_of, find_node
from savflow.project.folder import DRAFTS_FOLDER
from savflow.render.diagnostics import diagnostic_lines
from savflow.render.diff import diff_lines
from savflow.render.run import plan_lines
from savflow.render.text import Lines, table_lines
from savflow.results import NodeSummary
from savflow.savant.writer import Writer

_LONGEST_PAGE = 25_000  # characters
_LONGEST_MATCH = 240
_LARGEST_SEARCHED = 2_000_000  # bytes


class ReadTools(ToolBase):
    def list_tables(self) -> Lines:
        """Lists every node in the order that they run, with its title and inputs, and the waiting drafts."""
        yield from self._nodes_lines(self.project.nodes())
        if drafts := drafted_nodes(self.project.root):
            yield f"Drafts waiting in {DRAFTS_FOLDER}/: {', '.join(drafts)}"

    def describe_table(self, table_name: str) -> Lines:
        """Gives the columns and types of a node (`source.orders`) or a branch (`filter.large.false`)."""
        workflow = self.project.compile()
        compiled, branch = workflow.find_branch(table_name)
        if errors := errors_before(workflow, compiled.node.id):
            raise SavflowError(*errors)
        yield f"{compiled.node.id}: {compiled.node.title} ({compiled.node.file})"
        if branch not in compiled.outputs:
            yield "It has no rows of its own."
            return
        schema = compiled.outputs[branch].schema
        yield from table_lines(["Column", "Type"], schema.columns, cut=False)
        if schema.open:
            yield "The data may deliver more columns than these; inspect_output shows them."
        if sides := [
            join_reference(compiled.node.id, side) for side in compiled.outputs if side.isidentifier()
        ]:
            yield f"Branches: {', '.join(sides)}"

    def search_pipelines(self, query: str) -> Lines:
        """Lists the nodes whose id, title or file contains the text, ignoring case."""
        yield from self._nodes_lines(self.project.nodes(text=query))

    def read_pipeline(self, file_path: str) -> Lines:
        """Gives a node's file. `file_path` is its path, its id or its name."""
        file_path = self.located(file_path)
        if "/" in file_path or "\\" in file_path or isfile(file_path):
            yield from self.read_project_file(file_path)
            return
        files = self.project.files()
        for path in files_of(find_node(file_path, files), files):
            yield f"--- {path}"
            yield from self.read_project_file(path)

    def search_project_files(self, pattern: str, file_pattern: str = "*", max_results: int = 50) -> Lines:
        """Finds lines that contain the text or match it as a regular expression, ignoring case.

        `file_pattern` narrows the files, as in `*.yml`. `target/` and files over 2 MB are left out.
        """
        most = at_least_one("max_results", max_results)
        found = list(islice(self._matches(pattern, file_pattern), most + 1))
        yield from found[:most]
        more = "; there are more, so narrow the search" if found[most:] else ""
        yield f"{counted(len(found[:most]), 'match', 'matches')}{more}."

    def read_project_file(self, path: str, start_line: int = 1) -> Lines:
        """Gives a text file of the project, or lists a folder. `.git` and `.env` files are never served."""
        file = self.guard.file(path)
        if file.is_dir():
            inside = [each for each in sorted(file.iterdir()) if self.guard.serves(each)]
            yield (
                "\n".join(self.relative_path(each) + "/" * each.is_dir() for each in inside)
                or "The folder is empty."
            )
            return
        if not file.is_file():
            raise failure("file-system", f"there is no file `{path}`", "paths start at the project's root")
        try:
            self.guard.require_no_secret(file)
        except SavflowError:
            if not self._is_plain_build(file):
                raise
        room = _LONGEST_PAGE
        for number, line in islice(
            enumerate(_lines(file), 1), at_least_one("start_line", start_line) - 1, None
        ):
            if len(line) > room < _LONGEST_PAGE:
                yield f"[Truncated: the file continues. Call again with start_line={number}.]"
                break
            yield line.removesuffix("\n")
            room -= len(line)

    def describe_kind(self, kind: str = "") -> Lines:
        """Gives the JSON Schema of a kind of node, with each key's meaning. With no kind, lists them."""
        if kind:
            yield json.dumps(registry.kind_schema(known_kind(kind)), ensure_ascii=False)
            return
        for name in registry.kind_names():
            yield f"{name}: {registry.kind_schema(name).get('description', '')}"

    def plan_pipeline(self, nodes: str = "", full: bool = False) -> Lines:
        """Shows what run_pipeline would compute, and why. Runs nothing."""
        yield from plan_lines(self.planned(nodes, full)[0])

    def diff_project(self, old: str = "", new: str = "") -> Lines:
        """Shows what changed in meaning, and what that affects.

        Each side is a snapshot, `built`, a git revision, or a Savant file inside the project. By default it
        goes from the last apply to the files as they are; `old="HEAD"` shows all that is not committed.
        """
        for side in (old, new):
            if isfile(side):
                self.guard.file(side)
        comparison = self.project.compare(old or None, new or None)
        yield f"From {comparison.old.label} to {comparison.new.label}:"
        yield from diff_lines(comparison.diff)
        yield from diagnostic_lines(comparison.warnings)
        if not comparison.diff.changes:
            yield "No changes."

    def _is_plain_build(self, file: Path) -> bool:
        """Whether it is what the node files build with no secret filled in."""
        with suppress(SavflowError):
            return Writer().build(self.project.compile().require_valid()).content == file.read_bytes()
        return False

    def _nodes_lines(self, nodes: Sequence[NodeSummary]) -> Lines:
        if nodes:
            rows = ([node.id, node.title, node.file, ", ".join(node.inputs)] for node in nodes)
            yield from table_lines(["Node", "Title", "File", "Reads"], rows, cut=False)
        yield f"{counted(len(nodes), 'node')}."

    def _matches(self, pattern: str, file_pattern: str) -> Iterator[str]:
        try:
            wanted = re.compile(f"{re.compile(pattern).pattern}|{re.escape(pattern)}", re.IGNORECASE)
        except re.error:
            wanted = re.compile(re.escape(pattern), re.IGNORECASE)
        for file in self.guard.served_files():
            path = self.relative_path(file)
            named = any(fnmatch(name, file_pattern or "*") for name in (path, file.name, f"./{path}"))
            if named and file.stat().st_size <= _LARGEST_SEARCHED:
                with suppress(SavflowError, OSError):
                    self.guard.require_no_secret(file)
                    for number, line in enumerate(_lines(file), 1):
                        if match := wanted.search(line):
                            start = max(match.start() - _LONGEST_MATCH // 2, 0)
                            yield f"{path}:{number}: {line[start : start + _LONGEST_MATCH].strip()}"


def _lines(file: Path) -> Iterator[str]:
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        for line in text:
            if "\0" in line:
                help = "for a data file, draft a source from it and use inspect_output"
                raise failure("file-encoding", f"`{file.name}` is not UTF-8 text", help)
            yield line
