"""Reads one node file."""

from __future__ import annotations

from savflow.compiler.documents import Document, read_document
from savflow.compiler.seeknal import respelt
from savflow.core import registry
from savflow.core.diagnostics import Diagnostic, Report, closest, did_you_mean, listed
from savflow.graph.model import NODES_FOLDER, Node, node_path
from savflow.kinds import kind_named

YAML_ENDINGS = (".yml", ".yaml")
_CUSTOM_FOLDER = node_path("custom", "", ending="")


def is_node_file(path: str) -> bool:
    """A Python file among the custom nodes is not a node, but belongs to the YAML file that names it."""
    return path.startswith(NODES_FOLDER + "/") and (
        path.endswith(YAML_ENDINGS) or (path.endswith(".py") and not path.startswith(_CUSTOM_FOLDER))
    )


def read_node(path: str, content: bytes) -> tuple[Node, tuple[Diagnostic, ...]]:
    """The node and the mistakes in its file. Even a broken file gives a node, so that none goes missing."""
    report = Report()
    node = _node_in(_document(path, content, report), report)
    if not report.findings:
        return node, ()
    report = Report()
    document = _document(path, content, report, locate=True)
    _node_in(document, report)
    return node, tuple(document.place(finding, node.id, node.title) for finding in report.findings)


def located(node: Node, content: bytes) -> tuple[Node, Document]:
    """The same node, with each string a `Text` that knows its place in the file."""
    document = _document(node.file, content, Report(), locate=True)
    return _node_in(document, Report()), document


def _document(path: str, content: bytes, report: Report, locate: bool = False) -> Document:
    if not path.endswith(".py"):
        document = read_document(path, content, report, locate)
        return document._replace(raw=respelt(document.raw, report))
    from savflow.compiler.python_files import read_python_document

    return read_python_document(path, content, report, locate)


def _node_in(document: Document, report: Report) -> Node:
    folder, _, file_name = document.file.removeprefix(NODES_FOLDER + "/").rpartition("/")
    stem, _, ending = file_name.rpartition(".")
    unreadable = Node(folder.removesuffix("s"), stem, document.file, {}, (), readable=False)
    if document.raw is None:
        return unreadable
    if not isinstance(document.raw, dict):
        message = "the file is empty" if document.raw == "" else "the file does not hold keys with values"
        report.error("invalid-value", message, help="start it with `kind: …` and `name: …`, or delete it")
        return unreadable
    kind = document.raw.get("kind") or unreadable.kind
    if not isinstance(kind, str) or kind not in registry.kind_names():
        kinds = registry.kind_names()
        hint = did_you_mean(str(kind), kinds) or f"the kinds are {listed(kinds, most=len(kinds))}"
        if "kind" in document.raw or not closest("kind", document.raw):
            report.error("unknown-kind", f"there is no kind `{kind}`", ("kind",), hint)
        else:
            report.error("missing-key", "`kind` is missing", help=hint)
        return unreadable

    in_python = unreadable.in_python
    spec, usable = document.typed(
        registry.python_schema() if in_python else registry.kind_schema(kind), report
    )
    name = spec["name"] if isinstance(spec.get("name"), str) else stem
    expected = node_path(kind, name, f".{ending}")
    if document.file != expected and not any(finding.at == ("name",) for finding in report.findings):
        key = "name" if name != stem else "kind"
        help = f"move the file to `{expected}`, or change `{key}`"
        report.error("misplaced-node", f"`{kind}.{name}` does not belong in `{document.file}`", (key,), help)
    if any(finding.code == "duplicate-key" for finding in report.findings):
        usable = False
    if not usable:
        spec = {key: value for key, value in spec.items() if value is not None}
    own = kind_named("python" if in_python else kind)
    try:
        references = tuple(entry for entry in own.references(spec) if isinstance(entry, str))
    except (KeyError, TypeError):
        if usable:
            raise
        references = ()
    return Node(
        str(kind),
        str(name),
        document.file,
        spec,
        references,
        usable,
        reads_rows=own.reads_rows(spec),
        inherits_shared=own.inherits_shared,
    )
