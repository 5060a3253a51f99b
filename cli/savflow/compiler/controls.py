"""The output that `controls: true` adds: each rule with its count of violations."""

from __future__ import annotations

from collections.abc import Mapping

from savflow.core.diagnostics import Report
from savflow.formula import literal
from savflow.graph.controls import CONTROLS_NAME, controls_of
from savflow.graph.expansion import Expansion
from savflow.graph.model import Compiled, Node, Settings, join_reference, node_path
from savflow.kinds.destination import deliver, with_defaults
from savflow.kinds.support.assembly import Assembly
from savflow.steps.edit import Calculate, Edit
from savflow.steps.stack import Stack
from savflow.steps.summarize import Summarize
from savflow.steps.support.aggregates import Aggregate

_DESCRIPTION = "Each rule's count of violations. Savant stops nothing, so check that every count is 0."


def controls_output(nodes: Mapping[str, Compiled], settings: Settings) -> Compiled | None:
    """None if there is no rule to count."""
    controls = [(node_id, control) for node_id in sorted(nodes) for control in controls_of(nodes[node_id])]
    if not controls:
        return None
    references = tuple(join_reference(node_id, control.branch) for node_id, control in controls)
    keys = {"kind": "destination", "name": CONTROLS_NAME, "description": _DESCRIPTION}
    spec = with_defaults(keys | {"escape_formulas": True})
    path = node_path("destination", CONTROLS_NAME)
    node = Node("destination", CONTROLS_NAME, path, spec, references, generated=True)
    expansion = Expansion(node, {}, settings, {}, Report())
    assembly, lines = Assembly(expansion), []
    for node_id, control in controls:
        counting = Summarize((), (Aggregate("Violations", "COUNT"),))
        count = assembly.add(f"count {node_id}", counting, nodes[node_id].outputs[control.branch])
        severity = "error" if control.severity == "error" else "warn"
        texts = {"Rule": node_id, "Severity": severity, "Message": control.message}
        edits = tuple(Calculate(name, literal(text)) for name, text in texts.items())
        lines.append(
            assembly.add(f"name {node_id}", Edit(edits, order=("Rule", "Severity", "Violations")), count)
        )
    deliver(assembly.add("stack", Stack(), *lines) if len(lines) > 1 else lines[0], spec, expansion)
    return Compiled(node, tuple(expansion.steps), expansion.outputs, ())
