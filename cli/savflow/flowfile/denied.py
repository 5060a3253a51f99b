"""What Flowfile refuses in a node's file: its deny rules, and imports of its own insides."""

import ast
import math
import re
from collections import Counter
from collections.abc import Iterator

from savflow.core.diagnostics import Report
from savflow.core.python_source import PythonSource, argument, literal_text
from savflow.flowfile.sdk import MODULES, PACKAGES
from savflow.steps.support.python_capabilities import DECODERS, SUBPROCESS_CALLS

_EVALUATORS = r"(builtins\.)?(eval|exec|compile)"
_DANGEROUS_NAMES = ("eval", "exec", "compile", "system", "__import__")
_LONGEST_LITERAL = 4096
_LONGEST_ENCODED = 1023

_RULES = {
    1: "runs text as code",
    2: "imports by a computed name",
    3: "runs decoded text as code",
    4: "looks up a computed or dangerous name",
    5: "calls native code",
    6: "runs a shell command",
    7: "starts a program through a shell, or by a computed command",
    8: "opens a terminal or a remote shell",
    9: "inspects the call stack",
    10: "installs packages",
    11: "is a very long or encoded literal",
    12: "reads the whole environment",
}
_IMPORTS = {2: r"importlib\.util", 5: "_?ctypes|cffi", 8: "pty", 10: "pip|ensurepip"}
_CALLS = {
    1: _EVALUATORS,
    2: r"(builtins\.|importlib\.)?__import__|importlib\.(import_module|util\..*)",
    6: r"os\.(system|popen\w*|exec\w*|spawn\w*)|posix\.(system|popen\w*)",
    8: r"os\.forkpty",
    9: r"sys\._getframe|inspect\.(stack|currentframe)",
    12: r"os\.environ\.(items|keys|values)",
}

Breach = tuple[int, ast.AST]


def check_denied(source: PythonSource, report: Report) -> None:
    for name, _, statement in source.imports():
        if _is_forbidden(name):
            help = "import only `from flowfile import node_designer`, the standard library and other packages"
            report.error("forbidden-import", f"a node cannot import `{name}`", source.at(statement), help)
    for rule, node in dict.fromkeys((*_by_import(source), *_by_call(source), *_by_expression(source))):
        message = f"Flowfile denies this: it {_RULES[rule]} (FF-SEC-{rule:03})"
        report.error(
            "denied-code", message, source.at(node), "do without it; Flowfile would not install the node"
        )


def is_sdk(name: str) -> bool:
    return name.partition(".")[0] in PACKAGES


def _is_forbidden(name: str) -> bool:
    if not is_sdk(name):
        return name.partition(".")[0] in ("", "savflow", "flowfile_frame", "flowfile_worker")
    return name not in (*PACKAGES, *MODULES) and name.rpartition(".")[0] not in MODULES


def _by_import(source: PythonSource) -> Iterator[Breach]:
    packages = {}
    for name, _, statement in source.imports():
        packages[name.partition(".")[0]] = statement
        yield from (
            (rule, statement) for rule, it in _IMPORTS.items() if re.fullmatch(rf"({it})(\..*)?", name)
        )
    if "socket" in packages and "subprocess" in packages:
        yield 8, packages["socket"]


def _by_call(source: PythonSource) -> Iterator[Breach]:
    for name, call in source.calls():
        yield from ((rule, call) for rule, calls in _CALLS.items() if re.fullmatch(calls, name))
        if re.fullmatch(_EVALUATORS, name) and _is_decoded(source, call):
            yield 3, call
        looked_up = {
            "getattr": call.args[1:2],
            "operator.attrgetter": call.args,
            "operator.methodcaller": call.args[:1],
        }
        if any(literal_text(each) in (None, *_DANGEROUS_NAMES) for each in looked_up.get(name, ())):
            yield 4, call
        if re.fullmatch(SUBPROCESS_CALLS, name):
            command = argument(call, 0, "args")
            parts = command.elts if isinstance(command, ast.List | ast.Tuple) else [command]
            shell = any(each.arg == "shell" and ast.unparse(each.value) != "False" for each in call.keywords)
            if shell or None in map(literal_text, parts):
                yield 7, call
        if name.startswith(("os.", "subprocess.")) and any(
            re.search(r"\bpip\b", literal_text(each) or "") for each in ast.walk(call)
        ):
            yield 10, call
        if name in ("dict", "list", "set", "tuple", "sorted", "frozenset") and "os.environ" in map(
            source.dotted, call.args
        ):
            yield 12, call


def _by_expression(source: PythonSource) -> Iterator[Breach]:
    for node in ast.walk(source.tree):
        match node:
            case ast.Subscript(ast.Call(ast.Name("globals" | "vars")) | ast.Name("__builtins__")):
                yield 4, node
            case ast.Constant(str() | bytes() as text) if _hides_something(text):
                yield 11, node
            case ast.For(iter=over) | ast.comprehension(iter=over) if source.dotted(over) == "os.environ":
                yield 12, over


def _is_decoded(source: PythonSource, call: ast.Call) -> bool:
    def decodes(node: ast.AST) -> bool:
        calls = (each for each in ast.walk(node) if isinstance(each, ast.Call))
        return any(re.fullmatch(DECODERS, source.dotted(each.func)) for each in calls)

    assigned = (node for node in source.nodes if isinstance(node, ast.Assign) and decodes(node.value))
    holders = {source.dotted(target) for node in assigned for target in node.targets} - {"?"}
    return decodes(call) or not holders.isdisjoint(map(source.dotted, ast.walk(call)))


def _hides_something(literal: str | bytes) -> bool:
    size = len(literal)
    if not _LONGEST_ENCODED < size <= _LONGEST_LITERAL:
        return size > _LONGEST_LITERAL
    text = literal if isinstance(literal, str) else literal.decode("latin-1")
    entropy = -sum(count / size * math.log2(count / size) for count in Counter(text).values())
    return len(re.findall("[A-Za-z0-9+/=]", text)) >= 0.95 * size and entropy > 4.5
