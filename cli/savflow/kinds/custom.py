"""`custom`: a Flowfile node, whose Python file is used unchanged."""

import posixpath
from collections.abc import Sequence

from savflow.core.columns import BROKEN
from savflow.core.diagnostics import Report, counted, listed
from savflow.core.positions import KEY
from savflow.core.python_source import parse_python
from savflow.core.specs import CustomSpec
from savflow.flowfile.denied import check_denied
from savflow.flowfile.design import Design, read_design, read_ports, required_literal
from savflow.flowfile.examples import example_schemas, standing_in
from savflow.flowfile.packages import packages_for
from savflow.flowfile.sdk import variables_for
from savflow.flowfile.settings import SettingsChecker
from savflow.flowfile.structure import check_structure
from savflow.graph.expansion import Expansion
from savflow.graph.ids import kind_of
from savflow.graph.model import Stream
from savflow.kinds.base import Kind, read_columns
from savflow.kinds.python import check_dependencies
from savflow.steps.programs import ARTIFACTS, CustomNode
from savflow.steps.support.declared import Declared
from savflow.steps.support.python_capabilities import Capability, program_for, reaches


class CustomKind(Kind[CustomSpec, None]):
    reference_keys = ("inputs", "artifacts")
    draft_takes_more = True
    inherits_exports = True  # it can read the artifacts of any earlier custom node

    def expand(self, spec: CustomSpec, expansion: Expansion) -> None:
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
                "invalid-value", message, ("inputs", KEY), "name one node for each, in the ports' order"
            )
            schemas.append(BROKEN)
        given = spec.get("settings", {} if tables else design.value("example_settings"))
        settings = SettingsChecker(design.form, schemas, report)
        values = settings.checked(given if isinstance(given, dict) else {})
        for number, reference in enumerate(spec["artifacts"]):
            if kind_of(reference) != "custom":
                report.error(
                    "invalid-value", "only a custom node has artifacts", ("artifacts", number), "take it out"
                )

        own = required_literal(design, "dependencies", [], report)
        check_dependencies(own, report, design.place("dependencies"))
        with report.within("dependencies"):
            check_dependencies(spec["dependencies"], report)
        found = reaches(source)
        secrets = settings.secrets if any(reach.capability == "secrets" for reach in found) else []
        program = program_for(
            source,
            found,
            {**spec, "files": settings.files if spec.get("cache") else []},
            packages_for(source, [*own, *spec["dependencies"]]),
            secrets=[variable for name in secrets for variable in variables_for(name)],
        )
        outputs = _declared(spec, ports.outputs, report)
        step = CustomNode(program, design.definition.name, len(tables), values, outputs, _capabilities(found))
        inherited = expansion.all_upstream(Stream)  # the artifacts of earlier custom nodes
        main = expansion.add(step, *tables, *dict.fromkeys(inherited))
        expansion.export(expansion.outputs.pop(ARTIFACTS))
        expansion.outputs[ports.outputs[0]] = main


def _design(file: str, expansion: Expansion) -> Design | None:
    folder, report = posixpath.dirname(expansion.node.file), expansion.report
    path = posixpath.normpath(posixpath.join(folder, file.replace("\\", "/").removeprefix(f"{folder}/")))
    content = expansion.file(path) if path.startswith(f"{folder}/") and path.endswith(".py") else None
    if content is None:
        name = expansion.node.name
        help = f"name a Python file in `{folder}/`; a draft `draft_custom_{name}.py` counts as `{name}.py`"
        report.error("missing-file", f"there is no `{file}` beside this node", ("file",), help)
        return None
    source = parse_python(path, content, report)
    if source is None:
        return None
    check_denied(source, report)
    return read_design(source, report)


def _declared(spec: CustomSpec, outputs: list[str], report: Report) -> dict[str, Declared]:
    """`columns` lists the first output's columns, or else each output's under its name."""
    columns = spec.get("columns", {})
    nested = {name: entry for name, entry in columns.items() if isinstance(entry, dict)}
    if not nested:
        flat = {name: entry for name, entry in columns.items() if not isinstance(entry, dict)}
        return dict.fromkeys(outputs) | {outputs[0]: read_columns(flat if "columns" in spec else None)}
    for name in columns:
        if name not in nested or name not in outputs:
            message, help = (
                f"the node has no output `{name}`",
                f"put each column under one of {listed(outputs)}",
            )
            report.unknown("unknown-branch", message, name, outputs, help, ("columns", name, KEY))
    return {name: read_columns(nested.get(name)) for name in outputs}


def _capabilities(found: Sequence[Capability]) -> dict[str, tuple[int, ...]]:
    names = sorted({reach.capability for reach in found})
    return {name: tuple(dict.fromkeys(it.line for it in found if it.capability == name)) for name in names}


KIND = CustomKind()
