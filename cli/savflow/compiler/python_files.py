"""Reads a Python node's file into the same keys and places that a YAML file gives."""

from __future__ import annotations

import ast
import json
import re
import tomllib
from typing import Any

from savflow.compiler.documents import Document
from savflow.core import registry
from savflow.core.diagnostics import Report, Text, did_you_mean, listed
from savflow.core.python_source import PythonSource, argument, literal_text, parse_python

_MODULE = "savflow.node"
Decorated = tuple[ast.FunctionDef | ast.AsyncFunctionDef, ast.expr]


def read_python_document(file: str, content: bytes, report: Report, locate: bool = False) -> Document:
    source = parse_python(file, content, report)
    found = _the_node(source, report) if source else None
    if source is None or found is None:
        return Document(file, source.text if source else "", None, locate)
    function, decorator = found
    called = source.at(_callee(decorator))
    kind = source.dotted(_callee(decorator)).rpartition(".")[2]
    raw: dict[str, Any] = {"kind": source.between(called.start, called.end, kind)}
    raw |= {"name": _name_of(source, function), "function": function.name}
    raw |= _arguments(source, decorator, report) | _header(source, report)
    context = _context_name(source, function, report)
    if isinstance(declared := raw.setdefault("inputs", []), list):
        calls = _references(source, context, bool(declared), report)
        raw["inputs"] += [reference for reference in dict.fromkeys(calls) if reference not in declared]
    # Without the arguments, which are keys of their own: a new title is no change to the code.
    raw["code"] = source.replaced(called.end, source.at(decorator).end, "")
    return Document(file, source.text, raw, locate)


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


def _name_of(source: PythonSource, function: ast.FunctionDef | ast.AsyncFunctionDef) -> Text:
    line = function.lineno - 1
    column = max(source.lines[line].find(function.name, len("def")), 0)
    return source.between((line, column), (line, column + len(function.name)), function.name)


def _arguments(source: PythonSource, decorator: ast.expr, report: Report) -> dict[str, Any]:
    if not isinstance(decorator, ast.Call):
        return {}
    keys = registry.python_schema()["properties"]
    known = [key for key, schema in keys.items() if key not in ("kind", "savant") and "x-read" not in schema]
    found: dict[str, Any] = {}
    for unnamed in (*decorator.args, *(keyword for keyword in decorator.keywords if keyword.arg is None)):
        message = "each of the decorator's arguments needs a name"
        report.error("invalid-value", message, source.at(unnamed), 'write it as in `name="scores"`')
    for keyword in decorator.keywords:
        if keyword.arg in known:
            if (value := _literal(source, keyword.value, report)) is not None:
                found[source.at(keyword, str(keyword.arg))] = value
        elif keyword.arg:
            hint = did_you_mean(keyword.arg, known) or f"the arguments are {listed(known)}"
            report.error("unknown-key", f"unknown argument `{keyword.arg}`", source.at(keyword), hint)
    return found


def _literal(source: PythonSource, node: ast.expr, report: Report, *, follow: bool = True) -> Any:
    """Dicts, lists and strings, as from YAML. What is not written out is reported, and is None."""
    value = source.followed(node) if follow else node
    follow = follow and value is node
    match value:
        case ast.Constant(None):
            return None
        case ast.Constant(str() | int() | float() as scalar):
            return source.at(value, str(scalar))
        case ast.List(entries) | ast.Tuple(entries):
            found = (_literal(source, entry, report, follow=follow) for entry in entries)
            return [entry for entry in found if entry is not None]
        case ast.Dict(keys, entries) if all(literal_text(key) is not None for key in keys):
            mapping = {}
            for key, entry in zip(filter(None, keys), entries, strict=True):
                name = source.at(key, literal_text(key) or "")
                if name in mapping:
                    report.error("duplicate-key", f"`{name}` is given twice", name, "delete one of them")
                mapping[name] = _literal(source, entry, report, follow=follow)
            return {name: entry for name, entry in mapping.items() if entry is not None}
    message = "savflow reads this without running the file, so it must be written out"
    help = 'use text in quotes, numbers, lists and dicts, as in `columns={"Score": "number"}`'
    report.error("not-literal", message, source.at(value), help)
    return None


def _context_name(
    source: PythonSource, function: ast.FunctionDef | ast.AsyncFunctionDef, report: Report
) -> str:
    given = function.args
    names = [each.arg for each in (*given.posonlyargs, *given.args)]
    callable_with_one = names and len(names) - len(given.defaults) <= 1 and None not in given.kw_defaults
    if isinstance(function, ast.AsyncFunctionDef) or not callable_with_one:
        message = "a node is a plain function that takes one argument, `ctx`"
        help = f'write `def {function.name}(ctx):`, and read each input with `ctx.ref("kind.name")`'
        report.error("invalid-value", message, _name_of(source, function), help)
    return names[0] if names else "ctx"


def _references(source: PythonSource, context: str, has_declared: bool, report: Report) -> list[Text]:
    found = []
    for name, call in source.calls():
        if name in (f"{context}.ref", "ctx.ref"):
            given = argument(call, 0, "node")
            value = given and source.followed(given)
            if value and (reference := literal_text(value)):
                found.append(source.at(value, reference))
            elif not has_declared:
                help = 'write it out, as in `ctx.ref("source.orders")`, or list each under `inputs=[…]`'
                report.error(
                    "not-literal", "savflow cannot tell which node this reads", source.at(call), help
                )
    return found


def _header(source: PythonSource, report: Report) -> dict[str, Any]:
    """The PEP 723 block."""
    lines = [line.rstrip() for line in source.lines]
    if "# /// script" not in lines:
        return {}
    first = last = lines.index("# /// script")
    while last + 1 < len(lines) and lines[last].startswith("#") and lines[last] != "# ///":
        last += 1

    def at(line: int, value: str = "") -> Text:
        column = max(lines[line].find(value), 0)
        return source.between((line, column), (line, column + len(value or lines[line])), value)

    def placed(value: Any) -> Any:
        if isinstance(value, list):
            return [placed(entry) for entry in value]
        holders = (line for line in range(first + 1, last) if str(value) in lines[line])
        return at(next(holders, first), str(value))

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
        hint = did_you_mean(key, known) or f"the keys are {listed(known)}"
        report.error("unknown-key", f"unknown key `{key}` in the script header", placed(key), hint)
    if isinstance(header.get("tool"), dict) and "uv" in header["tool"]:
        help = "set it in your own uv.toml, or in uv's environment variables"
        report.error("invalid-header", "savflow does not apply `[tool.uv]`", placed("tool"), help)
    return {key: placed(header[key]) for key in known if key in header}
