"""`custom`: a Flowfile node, whose Python file stays as Flowfile wants it."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence

from savflow.core.columns import BROKEN
from savflow.core.diagnostics import Report, counted, did_you_mean, listed
from savflow.core.python_source import parse_python
from savflow.core.registry import Json
from savflow.flowfile.denied import check_denied
from savflow.flowfile.design import Design, read_design, read_ports, required_literal
from savflow.flowfile.examples import example_schemas, standing_in
from savflow.flowfile.packages import packages_for
from savflow.flowfile.sdk import variables_for
from savflow.flowfile.settings import SettingsChecker
from savflow.flowfile.structure import check_structure
from savflow.graph.expansion import Expansion
from savflow.graph.model import Stream, split_reference
from savflow.kinds.base import Kind, read_columns
from savflow.kinds.python import check_dependencies
from savflow.steps.programs import ARTIFACTS, CustomNode
from savflow.steps.support.declared import Declared
from savflow.steps.support.python_capabilities import Capability, program_for, reaches


class CustomKind(Kind):
    reference_keys = ("inputs", "artifacts")
    draft_takes_more = True
    inherits_shared = True  # artifacts reach it from afar

    def expand(self, spec: Json, expansion: Expansion) -> None:
        report = expansion.report
        design = _design(spec["file"], expansion)
        if design is None:
            return
        source, ports = design.source, read_ports(design, report)
        check_structure(design, report)
        tables = [expansion.input(reference) for reference in spec["inputs"]]
        schemas, examples = [table.schema for table in tables], example_schemas(design, report)
        if not tables:
            schemas = standing_in(design, examples, ports.inputs, report)
        elif len(tables) != ports.inputs:
            message = f"the node takes {counted(ports.inputs, 'input')}, not {len(tables)}"
            report.error(
                "invalid-value", message, ("inputs", ""), "name one node for each, in the ports' order"
            )
            schemas.append(BROKEN)
        given = spec.get("settings", {} if tables else design.value("example_settings"))
        settings = SettingsChecker(design.form, schemas, report)
        values = settings.checked(given if isinstance(given, dict) else {})
        for reference in spec["artifacts"]:
            if not split_reference(reference)[0].startswith("custom."):
                report.error("invalid-value", "only a custom node has artifacts", reference, "take it out")

        own = required_literal(design, "dependencies", [], report)
        check_dependencies(own, report, design.place("dependencies"))
        check_dependencies(spec["dependencies"], report)
        found = reaches(source)
        secrets = settings.secrets if any(reach.capability == "secrets" for reach in found) else []
        program = program_for(
            source,
            found,
            spec | {"files": settings.files if spec.get("cache") else []},
            packages_for(source, [*own, *spec["dependencies"]]),
            secrets=[variable for name in secrets for variable in variables_for(name)],
        )
        outputs = _declared(spec, ports.outputs, report)
        step = CustomNode(program, design.definition.name, len(tables), values, outputs, _capabilities(found))
        inherited = [each for each in expansion.shared_upstream() if _is_artifacts(each)]
        main = expansion.add(step, *tables, *dict.fromkeys(inherited))
        expansion.shared = expansion.outputs.pop(ARTIFACTS)
        expansion.outputs[ports.outputs[0]] = main


def _design(file: str, expansion: Expansion) -> Design | None:
    folder, report = posixpath.dirname(expansion.node.file), expansion.report
    path = posixpath.normpath(posixpath.join(folder, file.replace("\\", "/").removeprefix(f"{folder}/")))
    content = expansion.file(path) if path.startswith(f"{folder}/") and path.endswith(".py") else None
    if content is None:
        name = expansion.node.name
        help = f"name a Python file in `{folder}/`; a draft `draft_custom_{name}.py` counts as `{name}.py`"
        report.error("missing-file", f"there is no `{file}` beside this node", file, help)
        return None
    source = parse_python(path, content, report)
    if source is None:
        return None
    check_denied(source, report)
    return read_design(source, report)


def _declared(spec: Json, outputs: list[str], report: Report) -> dict[str, Declared]:
    """`columns` holds the first output's columns, or else each output's under its name."""
    columns = spec.get("columns", {})
    nested: Json = {name: entry for name, entry in columns.items() if isinstance(entry, dict)}
    for name in columns if nested else ():
        if name not in nested or name not in outputs:
            hint = did_you_mean(name, outputs) or f"put each column under one of {listed(outputs)}"
            report.error("unknown-branch", f"the node has no output `{name}`", ("columns", name, ""), hint)
    by_output = nested or {outputs[0]: spec.get("columns")}
    return {name: read_columns(by_output.get(name)) for name in outputs}


def _capabilities(found: Sequence[Capability]) -> dict[str, tuple[int, ...]]:
    names = sorted({reach.capability for reach in found})
    return {name: tuple(dict.fromkeys(it.line for it in found if it.capability == name)) for name in names}


def _is_artifacts(shared: object) -> bool:
    return isinstance(shared, Stream) and shared.branch == ARTIFACTS


KIND = CustomKind()
