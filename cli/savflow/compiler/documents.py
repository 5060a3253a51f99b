"""A file being checked: its values, and the line and column of each finding in it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from savflow.compiler.fixes import narrowed, python_fix, yaml_fix
from savflow.core.diagnostics import Diagnostic, Finding, Report
from savflow.core.positions import KEY, Index, KeyPath, Move, Range, is_under, path_in_file
from savflow.core.registry import Json, JsonSchema
from savflow.core.validation import Validator

MOST_BYTES = 2_000_000

# A column often has the same name as its node, but a finding about these keys comes with their path.
_LABELS = (("kind",), ("name",), ("title",), ("description",), ("group",))


class Document:
    def __init__(self, file: str, text: str = "", raw: Any = None, moves: Sequence[Move] = ()) -> None:
        self.file = file
        self.text = text
        self.raw = raw  # dicts, lists and strings; None if the file cannot be read
        self.moves = list(moves)

    @cached_property
    def index(self) -> Index:
        from savflow.core.yaml_spans import yaml_index  # needed only for a mistake

        return {} if self.raw in (None, "") else yaml_index(self.text)

    def typed(self, schema: JsonSchema, report: Report) -> tuple[Json, bool]:
        """The document with the types that `schema` gives, and whether enough of it is valid to use."""
        if self.raw is None:
            return {}, False
        validator = Validator(report)
        spec = validator.conform(self.raw, schema) or {}
        self.moves += validator.moves
        return spec, validator.usable

    def range_of(self, path: KeyPath) -> Range:
        return self.index[path_in_file(path, self.moves)].range

    def place(self, finding: Finding, node: str | None = None, title: str | None = None) -> Diagnostic:
        diagnostic = finding.unplaced()._replace(node=node, title=title, file=self.file)
        if isinstance(finding.at, Range):
            return self._at(finding.at, diagnostic, finding)
        matches = self.matches(finding)
        path = matches[0] if matches else self._nearest(path_in_file(finding.path, self.moves))
        if path is None:
            if self.index:
                heading = self._nearest(("name",)) or next(iter(self.index))
                return self._at(self.index[heading].range, diagnostic)
            return diagnostic._replace(line=1, column=1) if self.text or self.raw == "" else diagnostic

        scalar, is_key = self.index[path], path[-1] == KEY
        diagnostic = diagnostic._replace(path=path[:-1] if is_key else path)
        # An edit in the wrong place, or one that repeats a key, would do more harm than none.
        certain = len(matches) == 1 or (not matches and not isinstance(finding.at, str))
        fixable = certain and not (is_key and (*path[:-2], finding.replacement, KEY) in self.index)
        if scalar.range.source:
            return self._at(scalar.range, diagnostic, finding if fixable else None)
        span = finding.span if matches else None
        if fixable:
            diagnostic = diagnostic._replace(fix=yaml_fix(finding, scalar, span, self._lines))
        return self._at(narrowed(scalar, span, self._lines) if span else scalar.range, diagnostic)

    def matches(self, finding: Finding) -> list[KeyPath]:
        """For a finding about a text: the keys and values in its scope that equal it."""
        if not finding.at or not isinstance(finding.at, str):
            return []
        scope = path_in_file(finding.scope, self.moves)
        found = [
            path for path, each in self.index.items() if each.text == finding.at and is_under(path, scope)
        ]
        return [scope] if scope in found else [path for path in found if path not in _LABELS] or found

    def _nearest(self, path: KeyPath) -> KeyPath | None:
        """The value at `path`, or else the last key or list entry on the way there."""
        if path and path in self.index and self.index[path].text:
            return path
        while path:
            if (*path, KEY) in self.index:
                return (*path, KEY)
            if isinstance(path[-1], int) and (
                inside := [each for each in self.index if is_under(each, path)]
            ):
                return inside[0]
            path = path[:-1]
        return None

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    def _at(self, at: Range, diagnostic: Diagnostic, to_fix: Finding | None = None) -> Diagnostic:
        lines = self._lines
        if at.source:
            lines = at.source[1].split("\n")
            fix = python_fix(to_fix, at, lines) if to_fix and to_fix.replacement else None
            diagnostic = diagnostic._replace(file=at.source[0], fix=fix)
        line, column = at.start
        excerpt = lines[min(line, len(lines) - 1)]
        length = (at.end[1] if at.end[0] == line else len(excerpt)) - column
        return diagnostic._replace(line=line + 1, column=column + 1, length=max(length, 1), excerpt=excerpt)


def read_document(file: str, content: bytes, report: Report) -> Document:
    from savflow.core.yaml_read import read_yaml  # slow to load, and a stored compiler may need no file read

    if len(content) > MOST_BYTES:
        help = "split the node, and keep data in `data/`"
        report.error("limit", f"the file is larger than {MOST_BYTES:,} bytes", help=help)
        return Document(file)
    try:
        text = decoded(content)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        report.error(
            "file-encoding", f"line {line} is not UTF-8", help="save the file again with the encoding UTF-8"
        )
        return Document(file)
    return Document(file, text, read_yaml(text, report))


def decoded(content: bytes) -> str:
    """Without a byte-order mark, and with `\\n` for every line end."""
    return content.decode().removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
