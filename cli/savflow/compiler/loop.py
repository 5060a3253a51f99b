"""Expands and checks every node in order, redoing only those whose file or inputs changed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from savflow.compiler.documents import Document
from savflow.compiler.nodes import document_of, is_node_file, kind_for, read_node, reference_paths
from savflow.compiler.settings import Options, read_settings
from savflow.compiler.typed_secrets import typed_secrets
from savflow.core.columns import BROKEN
from savflow.core.diagnostics import Diagnostic, Finding, Report, Severity, closest, listed, with_article
from savflow.core.positions import KEY
from savflow.graph.allowing import split_allowed
from savflow.graph.checks import findings_between
from savflow.graph.expansion import Expansion
from savflow.graph.ids import WORKFLOW, NodeId, Reference, join_reference, join_step_key, split_reference
from savflow.graph.model import OUTPUT_KINDS, SETTINGS_FILE, Compiled, Files, Node, Settings, Stream, Workflow
from savflow.graph.order import in_order, reachable
from savflow.steps.base import MAIN

MOST_NODES = 50_000


class _Read(NamedTuple):
    content: bytes
    node: Node
    diagnostics: tuple[Diagnostic, ...]


class _ReadSettings(NamedTuple):
    given: tuple[bytes, Options]
    settings: Settings
    document: Document
    diagnostics: tuple[Diagnostic, ...]


class _Expanded(NamedTuple):
    """A compiled node, and everything that its expansion could see."""

    given: tuple[Any, ...]
    compiled: Compiled


class Compiler:
    """Remembers each node's result, so reuse one for as long as you can."""

    def __init__(self) -> None:
        self._settings: _ReadSettings | None = None
        self._read: dict[str, _Read] = {}
        self._expanded: dict[NodeId, _Expanded] = {}
        self.expansions = 0  # the cost of the nodes that it could not reuse

    def compile(self, files: Files, options: Options | None = None) -> Workflow:
        _, settings, document, found = self._read_settings(
            files.get(SETTINGS_FILE, b""), options or Options()
        )
        diagnostics = list(found)
        paths = sorted(filter(is_node_file, files))
        if len(paths) > MOST_NODES:
            message = f"the project has {len(paths):,} nodes, and {MOST_NODES:,} is the most"
            diagnostics.append(Diagnostic("error", "limit", message, "split it into several projects"))
            paths = []
        self._read = {path: self._read_node(path, files[path]) for path in paths}
        for read in self._read.values():
            diagnostics += read.diagnostics
        workflow = self.link([read.node for read in self._read.values()], settings, files)
        diagnostics += [*_stray_settings(workflow, document), *workflow.diagnostics]
        diagnostics.sort(key=lambda found: (found.file or "", found.line or 0, found.column or 0))
        reported, allowed = split_allowed(dict.fromkeys(diagnostics), workflow)
        return workflow._replace(diagnostics=tuple(reported), allowed=tuple(allowed))

    def link(
        self, nodes: Iterable[Node], settings: Settings, files: Files, savant_file: bool = False
    ) -> Workflow:
        """Compiles nodes that are already read. Mistakes in one that is not in `files` get no line number."""
        diagnostics: list[Diagnostic] = []
        by_id = _unique(nodes, files, diagnostics)
        cycles: list[list[NodeId]] = []
        order = in_order({node_id: node.inputs for node_id, node in by_id.items()}, cycles)
        for cycle in cycles:
            diagnostics += _cycle_errors(cycle, by_id, files, savant_file)

        compiled: dict[NodeId, Compiled] = {}
        for node_id in order:
            node = by_id[node_id]
            inputs = {}
            for number, reference in enumerate(node.references):
                inputs[reference], problem = _resolve(
                    reference, by_id, compiled, outputs_too=not node.reads_rows
                )
                if problem:
                    problem = problem._replace(message=f"`{node_id}` {problem.message}")
                    diagnostics.append(_at_reference(node, number, problem, files))
            if node.inherits_exports:
                above = reachable({other: by_id[other].inputs for other in compiled}, node.inputs)
                earlier = (other for other in compiled if other in above and by_id[other].kind == node.kind)
                inputs = {other: _resolve(other, by_id, compiled)[0] for other in earlier} | inputs
            compiled[node_id] = self._expand(node, inputs, settings, files, savant_file)
            diagnostics += compiled[node_id].diagnostics
            group = node.spec.get("group")
            if group and settings.spec and group not in settings.spec["groups"]:
                message, help = f"there is no group `{group}`", f"add it under `groups` in {SETTINGS_FILE}"
                finding = Finding("error", "unknown-group", message, help, ("group",), subject=group)
                diagnostics.append(place(node, finding.suggesting(settings.spec["groups"]), files))
        self._expanded = {node_id: kept for node_id, kept in self._expanded.items() if node_id in by_id}
        if settings.spec.get("controls"):
            diagnostics += _add_controls(compiled, settings, files)
        diagnostics += [
            place(at.node, finding, files) for at, finding in findings_between(list(compiled.values()))
        ]
        return Workflow(settings, compiled, tuple(diagnostics), files)

    def _read_settings(self, content: bytes, options: Options) -> _ReadSettings:
        # A copy, since the caller may change its mappings before it compiles again.
        given = content, options._replace(parameters=dict(options.parameters), paths=dict(options.paths))
        if self._settings is None or self._settings.given != given:
            settings, document, diagnostics = read_settings(*given)
            diagnostics += typed_secrets(SETTINGS_FILE, document.text.encode(), settings.spec, WORKFLOW)
            self._settings = _ReadSettings(given, settings, document, tuple(diagnostics))
        return self._settings

    def _read_node(self, path: str, content: bytes) -> _Read:
        known = self._read.get(path)
        if known and known.content == content:
            return known
        node, diagnostics = read_node(path, content)
        return _Read(content, node, (*diagnostics, *typed_secrets(path, content, node.spec, node.id)))

    def _expand(
        self,
        node: Node,
        inputs: dict[Reference, tuple[Stream, object]],
        settings: Settings,
        files: Files,
        savant_file: bool,
    ) -> Compiled:
        node_id = node.id
        binding = settings.bindings.get(node_id)
        if not node.readable:
            return Compiled(node, (), {}, (), binding)
        # The file's bytes, not its spec: equal dicts can differ in order, and True equals 1.
        given = (
            files.get(node.file) or repr(node),
            node.file,
            inputs,
            settings.parameters,
            bool(settings.spec),
            binding,
            settings.paths.get(node_id),
        )
        known = self._expanded.get(node_id)
        if (
            known
            and known.given == given
            and all(files.get(path) == content for path, content in known.compiled.companions.items())
        ):
            return known.compiled

        kind, report = kind_for(node), Report(settings.parameters, savant_file)
        expansion = Expansion(node, _named(inputs) if node.file in files else inputs, settings, files, report)
        kind.expand(node.spec, expansion)
        self.expansions += max(expansion.cost, len(expansion.steps))
        findings = [found for found in report.findings if settings.spec or found.code != "unknown-parameter"]
        document = document_of(node, files.get(node.file) if findings else None)
        diagnostics = tuple(document.place(finding, node_id, node.title) for finding in findings)
        steps = tuple(expansion.steps)
        compiled = Compiled(
            node,
            steps,
            expansion.outputs,
            diagnostics,
            binding,
            kind.on_demand,
            expansion.exported,
            expansion.files_read,
        )
        self._expanded[node_id] = _Expanded(given, compiled)
        return compiled


def place(node: Node, finding: Finding, files: Files) -> Diagnostic:
    """Gives a file and line to a finding that was made outside the node's own expansion."""
    return document_of(node, files.get(node.file)).place(finding, node.id, node.title)


def _at_reference(node: Node, number: int, finding: Finding, files: Files) -> Diagnostic:
    at = reference_paths(node)[number] if node.file in files else None
    return place(node, finding._replace(at=at), files)


def _named(inputs: Mapping[Reference, tuple[Stream, object]]) -> dict[Reference, tuple[Stream, object]]:
    """Labels each input with its node, so that a message can say which node lacks a column."""
    return {
        reference: (Stream(stream.step, stream.branch, stream.schema.of_node(reference)), export)
        for reference, (stream, export) in inputs.items()
    }


def _add_controls(compiled: dict[NodeId, Compiled], settings: Settings, files: Files) -> list[Diagnostic]:
    from savflow.compiler.controls import controls_output

    output = controls_output(compiled, settings)
    if output is None or compiled.setdefault(output.node.id, output) is output:
        return []
    message = f"`controls: true` in {SETTINGS_FILE} adds a `{output.node.id}` of its own"
    help = "rename this one, or set `controls: false`"
    finding = Finding("error", "duplicate-node", message, help, ("name",))
    return [place(compiled[output.node.id].node, finding, files)]


def _unique(nodes: Iterable[Node], files: Files, diagnostics: list[Diagnostic]) -> dict[NodeId, Node]:
    # Ids that differ only in case would be one file on Windows and macOS.
    by_folded_id: dict[str, Node] = {}
    by_id: dict[NodeId, Node] = {}
    for node in nodes:
        first = by_folded_id.setdefault(node.id.casefold(), node)
        by_id.setdefault(node.id, node)
        if first is not node:
            message = f"`{node.id}` is defined in both `{first.file}` and `{node.file}`"
            finding = Finding("error", "duplicate-node", message, "delete or rename one of them", ("name",))
            diagnostics.append(place(node, finding, files))
    return by_id


def _cycle_errors(
    cycle: Sequence[NodeId], nodes: Mapping[NodeId, Node], files: Files, savant_file: bool
) -> Iterator[Diagnostic]:
    names = [nodes[node_id].title if savant_file else node_id for node_id in cycle]
    message = "these nodes feed each other in a loop: " + " -> ".join([*names, names[0]])
    # A file has a line to point at. On a canvas, each step of the loop is as much at fault as the others.
    for index in range(len(cycle) if savant_file else 1):
        node = nodes[cycle[index]]
        finding = Finding("error", "cycle", message, "point one of them at another input")
        yield _at_reference(node, node.inputs.index(cycle[index - 1]), finding, files)


def _resolve(
    reference: Reference,
    nodes: Mapping[NodeId, Node],
    compiled: Mapping[NodeId, Compiled],
    outputs_too: bool = False,
) -> tuple[tuple[Stream, object], Finding | None]:
    """The input that a reference names. After a mistake, here or upstream, its columns are unknown."""
    node_id, branch = split_reference(reference)
    upstream = compiled.get(node_id)
    if upstream and branch in upstream.outputs and (outputs_too or upstream.node.kind not in OUTPUT_KINDS):
        return (upstream.outputs[branch], upstream.export), None
    broken = Stream(join_step_key(node_id), MAIN, BROKEN), None
    if node_id not in nodes:
        same_name = [other for other, node in nodes.items() if node.name == node_id.rpartition(".")[2]]
        meant = same_name[0] if same_name else closest(node_id, nodes)
        help = ("" if "." in node_id else "write a node as `kind.name`; ") + "`savflow ls` lists the nodes"
        help = f"did you mean `{meant}`?" if meant else help
        message = f"reads `{node_id}`, which does not exist"
        return broken, Finding("error", "unknown-node", message, help, subject=node_id, replacement=meant)
    named = nodes[node_id]
    if named.kind in OUTPUT_KINDS and not (outputs_too and named.reads_rows):
        message = f"reads `{node_id}`, but {with_article(named.kind)} feeds nothing"
        hint = f"read the {named.kind}'s own input"
        return broken, Finding("error", "unknown-branch", message, hint, subject=reference)
    if upstream and upstream.outputs:
        choices = [join_reference(node_id, other) for other in upstream.outputs]
        message = f"reads `{reference}`, but `{node_id}` has no such branch"
        hint = f"use one of {listed(choices)}"
        return broken, Finding("error", "unknown-branch", message, hint, subject=reference)
    return broken, None


def _stray_settings(workflow: Workflow, document: Document) -> Iterator[Diagnostic]:
    """Bindings and paths for nodes that do not exist."""
    for name, environment in workflow.settings.spec.get("environments", {}).items():
        for key in ("bindings", "paths"):
            for node_id in environment[key].keys() - workflow.nodes.keys():
                message = f"`{key}` names `{node_id}`, which does not exist"
                help, path = "add that node, or delete this entry", ("environments", name, key, node_id, KEY)
                # An error for a path, since the run would otherwise read the wrong file.
                severity: Severity = "error" if key == "paths" else "warning"
                finding = Finding(severity, "unknown-node", message, help, path, subject=node_id)
                yield document.place(finding.suggesting(workflow.nodes), WORKFLOW)
