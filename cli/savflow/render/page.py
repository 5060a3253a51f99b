"""Makes one HTML page with the picture, its style, its script and the details of each node."""

import html
import json
from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from string import Template

from savflow.core.control_characters import harmless
from savflow.graph.diff import Change, Diff
from savflow.graph.ids import NodeId
from savflow.graph.lineage import Vertex, column_graph
from savflow.graph.model import Compiled, Workflow
from savflow.render.diff import change_lines


def page(
    workflow: Workflow, picture: str, facts: Mapping[NodeId, object], summary: Mapping[str, object]
) -> str:
    """`facts` are by node, and `summary` is for the panel while no node is chosen."""

    def part(name: str) -> str:
        return Path(__file__).with_name(name).read_text(encoding="utf-8")

    script = part("page.js")
    # Escape `<`, so that no text can close the script element.
    data = json.dumps({"nodes": facts, "summary": summary}, separators=(",", ":")).replace("<", "\\u003c")
    return Template(part("page.html")).substitute(
        title=html.escape(harmless(workflow.settings.spec["name"])),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        style=part("page.css"),
        picture=picture,
        data=data,
        script=script,
    )


def node_facts(workflow: Workflow, rows: Mapping[str, int]) -> dict[NodeId, dict[str, object]]:
    """What the panel shows of each node. A column comes with the columns that it is computed from."""
    origins = column_graph(workflow)
    facts = {}
    for node_id, compiled in workflow.nodes.items():
        schema = compiled.schema
        facts[node_id] = _written_facts(workflow, compiled) | {
            "inputs": list(dict.fromkeys(compiled.node.inputs)),
            "rows": rows.get(node_id),
            "open": bool(schema and schema.open),
            "columns": [
                [column.name, column.type, origins.get(Vertex(node_id, column.name), [])]
                for column in schema or ()
            ],
        }
    return facts


def with_changes(
    facts: Mapping[NodeId, dict[str, object]], old: Workflow, diff: Diff
) -> dict[NodeId, dict[str, object]]:
    changed = dict(facts)
    for change in diff.changes:
        if change.change == "removed":
            changed[change.node] = _written_facts(old, old.nodes[change.node]) | {"inputs": [], "columns": []}
        if change.node in changed:
            changed[change.node] = changed[change.node] | {"change": change_facts(change)}
    return changed


def change_facts(change: Change) -> dict[str, object]:
    lines = [*([f"was {change.was}"] if change.was else []), *change_lines(change)]
    return {"change": change.change, "breaking": change.breaking, "lines": lines}


def _written_facts(workflow: Workflow, compiled: Compiled) -> dict[str, object]:
    node = compiled.node
    return {
        "title": node.title,
        "description": node.spec.get("description", ""),
        "file": node.file,
        "text": workflow.files.get(node.file, b"").decode("utf-8-sig", "replace").replace("\r\n", "\n"),
    }
