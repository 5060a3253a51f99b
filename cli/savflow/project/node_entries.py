"""Renames, removes and restores a node's entries in savflow.yml and canvas.json."""

from collections.abc import Iterator
from typing import Any

from savflow.compiler.documents import read_document
from savflow.core.diagnostics import KeyPath, Report, SavflowError, errors_in
from savflow.core.yaml_edit import delete_value, rename_key, set_value
from savflow.graph.ids import NodeId
from savflow.graph.model import CANVAS_FILE, SETTINGS_FILE, Files
from savflow.savant.canvas import read_canvas, write_canvas
from savflow.savant.file_format import mapping


def settings_with(content: bytes, old_id: NodeId, new_id: NodeId | None) -> bytes:
    """savflow.yml with a node's bindings and paths under a new id or, with None, deleted."""
    if old_id.encode() not in content:
        return content
    own = dict(_entries(content, old_id))
    stale = dict(_entries(content, new_id)) if new_id else {}
    text = content.decode()
    for path in stale:
        if (*path[:-1], old_id) in own:
            text = delete_value(text, path)
    for path in own:
        text = rename_key(text, path, new_id) if new_id else delete_value(text, path)
    return text.encode()


def canvas_with(content: bytes, old_id: NodeId, new_id: NodeId | None) -> bytes:
    """canvas.json with a node's positions under a new id or, with None, deleted."""
    if old_id.encode() not in content:
        return content
    canvas = read_canvas(content)
    changed = canvas.renamed(old_id, new_id) if new_id else canvas.without(old_id)
    return content if changed == canvas else _with_line_endings_of(content, write_canvas(changed))


def restored_entries(node_id: NodeId, then: Files, now: Files) -> dict[str, bytes]:
    """savflow.yml and canvas.json, with a removed node's entries put back."""
    files = {}
    if node_id.encode() in then[SETTINGS_FILE]:
        present = dict(_entries(now[SETTINGS_FILE], node_id))
        environments = _environments(now[SETTINGS_FILE])
        text = now[SETTINGS_FILE].decode()
        for path, value in _entries(then[SETTINGS_FILE], node_id):
            if path not in present and path[1] in environments:
                text = set_value(text, path, value)
        files[SETTINGS_FILE] = text.encode()
    if node_id.encode() in then.get(CANVAS_FILE, b"") and CANVAS_FILE in now:
        old, current = read_canvas(then[CANVAS_FILE]), read_canvas(now[CANVAS_FILE])
        others = old.without(node_id).steps
        steps = {key: saved for key, saved in old.steps.items() if key not in others} | dict(current.steps)
        files[CANVAS_FILE] = _with_line_endings_of(
            now[CANVAS_FILE], write_canvas(current._replace(steps=steps))
        )
    return files


def readable_yaml(path: str, content: bytes) -> Any:
    """The file as dicts, lists and strings. If it cannot be read, raises what is wrong with it, and where."""
    report = Report()
    document = read_document(path, content, report)
    if errors := errors_in(map(document.place, report.findings)):
        raise SavflowError(*errors)
    return document.raw


def _environments(settings: bytes) -> dict[str, object]:
    return mapping(mapping(readable_yaml(SETTINGS_FILE, settings)).get("environments"))


def _entries(settings: bytes, node_id: NodeId) -> Iterator[tuple[KeyPath, Any]]:
    environments = _environments(settings)
    for name in environments:
        for key in ("bindings", "paths"):
            if node_id in (by_node := mapping(mapping(environments[name]).get(key))):
                yield ("environments", name, key, node_id), by_node[node_id]


def _with_line_endings_of(original: bytes, content: bytes) -> bytes:
    return content.replace(b"\n", b"\r\n") if b"\r\n" in original else content
