"""A Python file as a syntax tree. Nothing here imports or runs it."""

import ast
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from importlib.util import decode_source

from savflow.core.diagnostics import Report
from savflow.core.positions import Position, Range


class PythonSource:
    def __init__(self, file: str, text: str, tree: ast.Module) -> None:
        self.file = file
        self.text = text
        self.tree = tree
        self.lines = text.split("\n")

    def at(self, node: ast.AST) -> Range:
        assert isinstance(node, ast.expr | ast.stmt | ast.keyword | ast.arg | ast.alias)
        start = self._position(node.lineno, node.col_offset)
        end = self._position(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return self.between(start, end)

    def between(self, start: Position, end: Position) -> Range:
        return Range(start, end, (self.file, self.text))

    def replaced(self, start: Position, end: Position, new: str) -> str:
        before = [*self.lines[: start[0]], self.lines[start[0]][: start[1]]]
        after = [self.lines[end[0]][end[1] :], *self.lines[end[0] + 1 :]]
        return "\n".join(before) + new + "\n".join(after)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """All of them, in the file's order."""
        placed = (node for node in ast.walk(self.tree) if hasattr(node, "lineno"))
        return sorted(placed, key=lambda node: (vars(node)["lineno"], vars(node)["col_offset"]))

    def imports(self) -> Iterator[tuple[str, str, ast.stmt]]:
        """Each import, at any depth: its full dotted name, the name that it binds, and the statement."""
        for node in self.nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{'.' * node.level}{node.module or ''}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((prefix + each.name, each.asname or each.name, node) for each in node.names)

    def dotted(self, node: ast.AST) -> str:
        """The full name, with import aliases resolved, and `?` for a computed part."""
        parts = []
        while isinstance(node, ast.Attribute):
            parts.append(node.attr)
            node = node.value
        root = self._aliases.get(node.id, node.id) if isinstance(node, ast.Name) else "?"
        return ".".join([root, *reversed(parts)])

    def calls(self) -> Iterator[tuple[str, ast.Call]]:
        return ((self.dotted(node.func), node) for node in self.nodes if isinstance(node, ast.Call))

    def followed(self, node: ast.expr) -> ast.expr:
        """The value of a name that is set only once, at the top level. Anything else comes back as it is."""
        return self._constants.get(node.id, node) if isinstance(node, ast.Name) else node

    @cached_property
    def _aliases(self) -> dict[str, str]:
        return {bound: name for name, bound, _ in self.imports()}

    @cached_property
    def _constants(self) -> dict[str, ast.expr]:
        names = (node for node in self.nodes if isinstance(node, ast.Name))
        stores = Counter(name.id for name in names if isinstance(name.ctx, ast.Store))
        return {name: value for name, value in assignments(self.tree.body).items() if stores[name] == 1}

    def _position(self, line: int, offset: int) -> Position:
        """The tree counts a line's bytes, not its characters."""
        return line - 1, len(self.lines[line - 1].encode()[:offset].decode())


def parse_python(file: str, content: bytes, report: Report) -> PythonSource | None:
    blank = PythonSource(file, "", ast.Module([], []))
    try:
        text = decode_source(content)
    except (SyntaxError, UnicodeError, LookupError):
        help = "save the file again with the encoding UTF-8"
        report.error("file-encoding", "the file is not UTF-8", blank.between((0, 0), (0, 0)), help)
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, file)
            compile(tree, file, "exec", dont_inherit=True)  # finds more, such as a stray `return`
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line, column = getattr(error, "lineno", None) or 1, getattr(error, "offset", None) or 1
        at = PythonSource(file, text, blank.tree).between((line - 1, column - 1), (line - 1, column))
        cause = getattr(error, "msg", None) or str(error) or "it is nested too deeply"
        report.error("python-syntax", f"this is not valid Python: {cause}", at)
        return None
    return PythonSource(file, text, tree)


def assignments(body: list[ast.stmt]) -> dict[str, ast.expr]:
    found = {}
    for statement in body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                found[name] = value
    return found


def literal_text(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def argument(call: ast.Call, position: int, name: str) -> ast.expr | None:
    if position < len(call.args):
        return call.args[position]
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)
