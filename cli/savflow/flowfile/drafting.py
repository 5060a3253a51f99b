"""The values for a custom node's two templates."""

from collections.abc import Sequence

from savflow.core.diagnostics import Report, SavflowError, counted
from savflow.core.positions import Range
from savflow.core.python_source import parse_python
from savflow.core.registry import Json
from savflow.flowfile.design import COMPUTED, Design, read_design, read_ports
from savflow.flowfile.examples import example_schemas
from savflow.flowfile.settings import SettingsChecker
from savflow.graph.expansion import DraftInput
from savflow.graph.model import default_title


def scaffold_values(name: str, inputs: int) -> dict[str, str]:
    words = "".join(word.capitalize() for word in name.split("_"))
    return {
        "title": default_title(name),
        "class": f"{words}Node" if words.isidentifier() else f"Node{words}",
        "count": str(max(inputs, 1)),
        "examples": ", ".join(['{"Id": ["001", "002"], "Amount": [12.5, 40.0]}'] * max(inputs, 1)),
    }


def adopted(
    name: str, file: str, code: bytes, inputs: Sequence[DraftInput], notes: list[str], *, ours: bool
) -> Json:
    """The YAML file's values. A node of `ours` hands on its input, so its columns are known."""
    design, ignored = _design(file, code), Report()  # `dry-run` reports the rest, each at its line
    ports = read_ports(design, ignored).inputs
    keys: Json = {"file": f"{name}.py"}
    if inputs:
        keys["inputs"] = [each.reference for each in inputs]
        if len(inputs) != ports:
            notes.append(f"The node takes {counted(ports, 'input')}; repeat `--input` to name each.")
    elif ports:
        notes.append("With no `inputs`, it runs on its `example_inputs`.")
    settings = design.value("example_settings")
    if isinstance(settings, dict):
        keys["settings"] = settings
        report = Report()
        SettingsChecker(design.form, [each.schema for each in inputs], report).checked(settings)
        if inputs and report.failed:
            notes.append("`settings` starts from the node's examples; put in your own columns.")
    elif design.form and design.form is not COMPUTED:
        notes.append("The node has no `example_settings`, so each control is at its default.")
    if ours and inputs:
        keys |= {"columns": dict(known)} if (known := inputs[0].known_columns) else {}
    elif ours and (examples := example_schemas(design, ignored)):
        keys["columns"] = dict(examples[0].columns)
    return {"keys": keys}


def _design(file: str, code: bytes) -> Design:
    report = Report()
    source = parse_python(file, code, report)
    if source and (design := read_design(source, report)):
        return design
    [found] = report.findings
    line = found.at.start[0] + 1 if isinstance(found.at, Range) else 1
    raise SavflowError(found.unplaced()._replace(file=file, line=line))
