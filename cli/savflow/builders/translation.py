"""Turns a flow's nodes into a project's files, as `import` does, and checks and builds those."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from typing import NamedTuple

from savflow.builders.hints import Hints, declarations, declaring_key
from savflow.builders.labels import doubts_about, drop_labels, overruled_labels
from savflow.builders.nodes import BuilderError, NodeDict, refusal
from savflow.compiler.loop import Compiler
from savflow.compiler.typed_secrets import TYPED_SECRET
from savflow.core.columns import OPEN, Schema, field_id
from savflow.core.diagnostics import Diagnostic, SavflowError, errors_in
from savflow.core.registry import Json
from savflow.core.yaml_edit import set_value
from savflow.graph.model import CANVAS_FILE, Workflow, node_path
from savflow.importing.new_project import ImportedProject, project_of
from savflow.importing.recovery import RAW, UNCONNECTED
from savflow.importing.redacting import Redacted
from savflow.importing.savant_file import CheckedFile, check_file, check_savant_file
from savflow.operations.building import build_warnings
from savflow.savant.canvas import Canvas, parent_of, read_canvas, write_canvas
from savflow.savant.headers import SHORTEST_HEADER
from savflow.savant.reading import DECORATIONS, FileProblem, SavantFile
from savflow.savant.writer import Writer, made_id
from savflow.steps.base import MAIN

_GAP = 40
# A build puts these right.
_MENDED = ("dropped-on-import", "half-connector", "misplaced-parent", "stack-inlet")


class Translation(NamedTuple):
    workflow: Workflow
    built: Json | None  # None if there are errors
    diagnostics: tuple[Diagnostic, ...]
    schemas: Mapping[str, Schema]  # by the id in the flow
    secrets: Mapping[str, str]  # what the files refer to and `.env` lacks

    def schema_of(self, node: Json) -> Json:
        schema = self.schemas.get(node["id"], OPEN)
        identity = {key: node.get(key) for key in ("id", "name", "type")}
        return identity | {"known": not schema.open, "columns": schema.names, "types": dict(schema.columns)}


def as_document(name: str, description: str, nodes: Sequence[Json]) -> Json:
    return {"name": name, "description": description, "tags": [], "nodes": deepcopy(list(nodes))}


def translate(
    name: str,
    description: str,
    nodes: Sequence[Json],
    hints: Hints,
    redact: Callable[[SavantFile], Redacted] = Redacted,
) -> Translation:
    """`redact` takes credentials out, where the files are going to be saved."""
    document = as_document(name, description, nodes)
    _place_texts(document["nodes"])
    document["sourceProfiles"] = {
        node["id"]: {
            "fields": [{key: column.get(key) for key in ("name", "dataType")} for column in node.profile]
        }
        for node in nodes
        if isinstance(node, NodeDict) and node.profile
    }
    checked = _checked(document)
    labels = list(overruled_labels(checked))
    if labels:
        drop_labels(document, labels)
        checked = _checked(document)
    try:
        redacted = redact(checked.file)
        checked = checked if redacted.file is checked.file else check_file(redacted.file)
        project = project_of(checked)
    except SavflowError as error:
        raise BuilderError(*map(_without_place, error.diagnostics)) from None

    canvas = read_canvas(project.files.pop(CANVAS_FILE))
    if (kept := _worth_keeping(canvas, checked)) != Canvas():
        project.files[CANVAS_FILE] = write_canvas(kept)
    workflow = _completed(project, nodes, hints)
    problems = [*_outside_the_project(checked, project), *doubts_about(labels)]
    diagnostics = [
        *checked.file.diagnostics_for(problems),
        *(d for d in workflow.diagnostics if UNCONNECTED not in d.message and d.code != TYPED_SECRET),
    ]
    built = None
    if not workflow.errors and not errors_in(diagnostics):
        result = Writer().build(workflow)
        built = json.loads(result.content)
        diagnostics += build_warnings(workflow, result)
    unplaced = tuple(dict.fromkeys(map(_without_place, diagnostics)))
    return Translation(
        workflow, built, unplaced, _schemas(workflow, canvas, checked), redacted.to_store(workflow.files)
    )


def _checked(document: Json) -> CheckedFile:
    try:
        content = json.dumps(document, allow_nan=False).encode()
    except (TypeError, ValueError) as error:
        raise refusal(f"a node holds a value that JSON cannot: {error}") from None
    try:
        return check_savant_file("flow", content)
    except SavflowError as error:
        raise BuilderError(*map(_without_place, error.diagnostics)) from None


def _without_place(diagnostic: Diagnostic) -> Diagnostic:
    """The files exist only in memory, so a step's title is all that its author can go by."""
    return diagnostic._replace(file=None, line=None, column=None, length=None, excerpt=None)


def _place_texts(nodes: Sequence[Json]) -> None:
    left = 0
    for node in nodes:
        if node["type"] in ("text", "notes") and "position" not in node:
            size = {"width": 200, "height": SHORTEST_HEADER} | (node.get("config") or {})
            # In a group, lower than the header, which is told from other texts by being topmost.
            node["position"] = {
                "x": left,
                "y": SHORTEST_HEADER if parent_of(node) else -size["height"] - _GAP,
            }
            left += 0 if parent_of(node) else size["width"] + _GAP


def _worth_keeping(canvas: Canvas, checked: CheckedFile) -> Canvas:
    """Only what came from an export, or was set by hand. A build works out the rest."""
    usual = {made_id(node.type, node.title) for node in checked.file.nodes} | checked.wiring.markers.keys()
    steps = {key: spot for key, spot in canvas.steps.items() if spot.x is not None or spot.id not in usual}
    groups = {key: frame for key, frame in canvas.groups.items() if "position" in frame}
    headers = {key: header for key, header in canvas.headers.items() if key in groups}
    return Canvas(steps, groups, headers, canvas.notes)


def _completed(project: ImportedProject, nodes: Sequence[Json], hints: Hints) -> Workflow:
    """The project, compiled, with what a workflow file cannot say: files' names and declared columns."""
    files, compiler = project.files, Compiler()

    def state(node_id: str, key: str, value: object) -> None:
        path = node_path(*node_id.split("."))
        files[path] = set_value(files[path].decode(), (key,), value).encode()

    for node in nodes:
        name = node.file_name if isinstance(node, NodeDict) else None
        node_id = project.node_ids.get(node["id"], "")
        if name and node_id.startswith("destination.") and field_id(name) == node["config"].get("id"):
            state(node_id, "file", name)
    workflow = compiler.compile(dict(files))
    by_node = {project.node_ids[key]: names for key, names in hints.items() if key in project.node_ids}
    for node_id, columns in declarations(workflow, by_node).items():
        state(node_id, declaring_key(workflow.nodes[node_id]), columns)
    return compiler.compile(files)


def _outside_the_project(checked: CheckedFile, project: ImportedProject) -> Iterator[FileProblem]:
    """The mistakes that the project's files no longer show."""
    for problem in checked.outer:
        decorative = problem.node and problem.node.type in DECORATIONS
        if problem.severity == "error" and problem.code not in _MENDED and not decorative:
            yield problem
    for problem in checked.inner:
        if problem.severity == "error" and problem.node and problem.code != "unknown-step":
            kind = project.node_ids[problem.node.id].partition(".")[0]
            if kind == RAW or (kind, problem.node.type) == ("source", "adapter"):
                yield problem


def _schemas(workflow: Workflow, canvas: Canvas, checked: CheckedFile) -> dict[str, Schema]:
    outputs = {
        canvas.steps[step_node.key].id: step_node.outputs
        for step_node in workflow.steps()
        if step_node.key in canvas.steps
    }
    schemas = {key: outputs.get(key, {}).get(MAIN, OPEN) for key in checked.wiring.steps}
    for marker, feed in checked.wiring.markers.items():
        schemas[marker] = outputs.get(feed.node, {}).get(feed.branch, OPEN)
    return schemas
