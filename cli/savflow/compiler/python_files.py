"""Reads a Python node's file into the same keys and positions that a YAML file gives."""

import ast
import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from savflow.compiler.documents import Document
from savflow.core import registry
from savflow.core.diagnostics import Report, listed
from savflow.core.positions import KEY, KeyPath, Range, Scalar
from savflow.core.python_source import PythonSource, argument, literal_text, parse_python
from savflow.core.validation import Quoted

_MODULE = "savflow.node"
Decorated = tuple[ast.FunctionDef | ast.AsyncFunctionDef, ast.expr]


def read_python_document(file: str, content: bytes, report: Report) -> Document:
    source = parse_python(file, content, report)
    found = _the_node(source, report) if source else None
    if source is None or found is None:
        return Document(file, source.text if source else "")
    reader = _Reader(source, report)
    document = Document(file, source.text, reader.keys(*found))
    document.index = reader.index
    return document


def with_argument(text: str, key: str, value: str | None) -> str:
    """The file's text with one of its decorator's arguments set."""
    source = parse_python("", text.encode(), Report())
    found = _the_node(source, Report()) if source else None
    if source is None or found is None:
        return text
    decorator, literal = found[1], "None" if value is None else json.dumps(value, ensure_ascii=False)
    whole = source.at(decorator)
    if not isinstance(decorator, ast.Call):
        changed = source.replaced(whole.end, whole.end, f"({key}={literal})")
    elif old := argument(decorator, len(decorator.args), key):
        changed = source.replaced(source.at(old).start, source.at(old).end, literal)
    elif decorator.keywords:
        first = source.at(decorator.keywords[0]).start
        changed = source.replaced(first, first, f"{key}={literal}, ")
    else:
        changed = source.replaced(source.at(decorator.func).end, whole.end, f"({key}={literal})")
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    return mark + (changed.replace("\n", "\r\n") if "\r\n" in text else changed)


def _callee(decorator: ast.expr) -> ast.expr:
    return decorator.func if isinstance(decorator, ast.Call) else decorator


def _the_node(source: PythonSource, report: Report) -> Decorated | None:
    found: list[Decorated] = [
        (statement, decorator)
        for statement in source.tree.body
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef)
        for decorator in statement.decorator_list
        if source.dotted(_callee(decorator)).rpartition(".")[2] in registry.PYTHON_KINDS
    ]
    if not found:
        help = (
            f"import `transform`, `source` or `model` from `{_MODULE}`, and decorate one top-level function"
        )
        if "CustomNodeBase" in source.text:
            help = "adopt a Flowfile node with `savflow draft custom NAME --from FILE`"
        report.error("no-node-function", "the file defines no node", source.between((0, 0), (0, 0)), help)
        return None
    for _, decorator in found[1:]:
        message, help = "the file defines a second node", "give each node a file of its own"
        report.error("no-node-function", message, source.at(_callee(decorator)), help)
    module, _, kind = source.dotted(_callee(found[0][1])).rpartition(".")
    if module != _MODULE and all(name != f"{_MODULE}.*" for name, _, _ in source.imports()):
        message, help = f"`{kind}` is not savflow's decorator", f"write `from {_MODULE} import {kind}`"
        report.error("no-node-function", message, source.at(_callee(found[0][1])), help)
    return found[0]


class _Reader:
    """Reads dicts, lists and strings, as from YAML, and notes where each key and string was typed."""

    def __init__(self, source: PythonSource, report: Report) -> None:
        self.source = source
        self.report = report
        self.index: dict[KeyPath, Scalar] = {}

    def keys(self, function: ast.FunctionDef | ast.AsyncFunctionDef, decorator: ast.expr) -> dict[str, Any]:
        source, callee = self.source, _callee(decorator)
        raw: dict[str, Any] = {
            "kind": self._scalar(source.dotted(callee).rpartition(".")[2], source.at(callee), ("kind",)),
            "name": self._scalar(function.name, self._name_of(function), ("name",)),
            "function": function.name,
        }
        raw |= self._arguments(decorator) | self._header()
        context = self._context_name(function)
        if isinstance(inputs := raw.setdefault("inputs", []), list):
            for reference, at in self._references(context, bool(inputs)):
                if reference not in inputs:
                    inputs.append(self._scalar(reference, at, ("inputs", len(inputs))))
        # Without the arguments, which are keys of their own: a new title is no change to the code.
        raw["code"] = source.replaced(source.at(callee).end, source.at(decorator).end, "")
        return raw

    def _scalar(self, text: str, at: Range, path: KeyPath) -> str:
        self.index[path] = Scalar(text, at)
        return Quoted(text)

    def _name_of(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> Range:
        line = function.lineno - 1
        column = max(self.source.lines[line].find(function.name, len("def")), 0)
        return self.source.between((line, column), (line, column + len(function.name)))

    def _arguments(self, decorator: ast.expr) -> dict[str, Any]:
        if not isinstance(decorator, ast.Call):
            return {}
        source, report = self.source, self.report
        keys = registry.python_schema()["properties"]
        known = [
            key for key, schema in keys.items() if key not in ("kind", "savant") and "x-read" not in schema
        ]
        found: dict[str, Any] = {}
        for unnamed in (*decorator.args, *(keyword for keyword in decorator.keywords if keyword.arg is None)):
            message = "each of the decorator's arguments needs a name"
            report.error("invalid-value", message, source.at(unnamed), 'write it as in `name="scores"`')
        for keyword in decorator.keywords:
            if (key := keyword.arg or "") in known:
                if (value := self._literal(keyword.value, (key,))) is not None:
                    found[self._scalar(key, source.at(keyword), (key, KEY))] = value
            elif key:
                message, help = f"unknown argument `{key}`", f"the arguments are {listed(known)}"
                report.unknown("unknown-key", message, key, known, help, source.at(keyword))
        return found

    def _literal(self, node: ast.expr, path: KeyPath, *, follow: bool = True) -> Any:
        """A literal's value. Anything that is not a literal is reported, and gives None."""
        source = self.source
        value = source.followed(node) if follow else node
        follow = follow and value is node
        match value:
            case ast.Constant(None):
                return None
            case ast.Constant(str() | int() | float() as scalar):
                return self._scalar(str(scalar), source.at(value), path)
            case ast.List(entries) | ast.Tuple(entries):
                found: list[Any] = []
                for entry in entries:
                    if (item := self._literal(entry, (*path, len(found)), follow=follow)) is not None:
                        found.append(item)
                return found
            case ast.Dict(keys, entries) if all(literal_text(key) is not None for key in keys):
                mapping = {}
                for key, entry in zip(filter(None, keys), entries, strict=True):
                    name, at = literal_text(key) or "", source.at(key)
                    if name in mapping:
                        self.report.error(
                            "duplicate-key", f"`{name}` is given twice", at, "delete one of them"
                        )
                    self._scalar(name, at, (*path, name, KEY))
                    mapping[name] = self._literal(entry, (*path, name), follow=follow)
                return {name: entry for name, entry in mapping.items() if entry is not None}
        message = "savflow reads this without running the file, so it must be written out"
        help = 'use text in quotes, numbers, lists and dicts, as in `columns={"Score": "number"}`'
        self.report.error("not-literal", message, source.at(value), help)
        return None

    def _context_name(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> str:
        given = function.args
        names = [each.arg for each in (*given.posonlyargs, *given.args)]
        callable_with_one = names and len(names) - len(given.defaults) <= 1 and None not in given.kw_defaults
        if isinstance(function, ast.AsyncFunctionDef) or not callable_with_one:
            message = "a node is a plain function that takes one argument, `ctx`"
            help = f'write `def {function.name}(ctx):`, and read each input with `ctx.ref("kind.name")`'
            self.report.error("invalid-value", message, self._name_of(function), help)
        return names[0] if names else "ctx"

    def _references(self, context: str, has_declared: bool) -> Iterator[tuple[str, Range]]:
        source = self.source
        for name, call in source.calls():
            if name in (f"{context}.ref", "ctx.ref"):
                given = argument(call, 0, "node")
                value = given and source.followed(given)
                if value and (reference := literal_text(value)):
                    yield reference, source.at(value)
                elif not has_declared:
                    message = "savflow cannot tell which node this reads"
                    help = 'write it out, as in `ctx.ref("source.orders")`, or list each under `inputs=[…]`'
                    self.report.error("not-literal", message, source.at(call), help)

    def _header(self) -> dict[str, Any]:
        """The PEP 723 block."""
        report, lines = self.report, [line.rstrip() for line in self.source.lines]
        if "# /// script" not in lines:
            return {}
        first = last = lines.index("# /// script")
        while last + 1 < len(lines) and lines[last].startswith("#") and lines[last] != "# ///":
            last += 1

        def at(line: int, text: str = "") -> Range:
            column = max(lines[line].find(text), 0)
            return self.source.between((line, column), (line, column + len(text or lines[line])))

        def find(text: str) -> Range:
            return at(next((line for line in range(first + 1, last) if text in lines[line]), first), text)

        def read(value: Any, path: KeyPath) -> Any:
            if isinstance(value, list):
                return [read(entry, (*path, number)) for number, entry in enumerate(value)]
            return self._scalar(str(value), find(str(value)), path)

        if lines[last] != "# ///":
            help = "start each of its lines with `#`, and end it with a line `# ///`"
            report.error("invalid-header", "the script header is not closed", at(first), help)
            return {}
        try:
            header = tomllib.loads("".join(line[1:] + "\n" for line in lines[first + 1 : last]))
        except tomllib.TOMLDecodeError as error:
            cause, _, where = str(error).rpartition(" (at ")
            line = first + int(number[1]) if (number := re.match(r"line (\d+)", where)) else last
            help = 'write it as in `# dependencies = ["pandas", "scipy>=1.11"]`'
            report.error("invalid-header", f"the script header is not valid TOML: {cause}", at(line), help)
            return {}
        known = ("dependencies", "requires-python")
        for key in header.keys() - {*known, "tool"}:
            message, help = f"unknown key `{key}` in the script header", f"the keys are {listed(known)}"
            report.unknown("unknown-key", message, key, known, help, find(key))
        if isinstance(header.get("tool"), dict) and "uv" in header["tool"]:
            help = "set it in your own uv.toml, or in uv's environment variables"
            report.error("invalid-header", "savflow does not apply `[tool.uv]`", find("tool"), help)
        return {key: read(header[key], (key,)) for key in known if key in header}
