"""What changed in meaning between two workflows, and what that affects."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from savflow.core import registry
from savflow.core.columns import UNKNOWN, Column, DataType, Schema
from savflow.core.diagnostics import counted
from savflow.core.validation import without_defaults
from savflow.graph.canonical import SettingChange, canonical_python, changed_settings
from savflow.graph.ids import WORKFLOW, NodeId, Reference, parse_node_id, renamed_reference
from savflow.graph.model import OUTPUT_KINDS, SETTINGS_FILE, Compiled, Node, Workflow
from savflow.graph.order import reachable, reversed_graph
from savflow.steps.destination import Destination


class Retyped(NamedTuple):
    name: str
    old: DataType
    new: DataType


class ColumnChanges(NamedTuple):
    added: tuple[Column, ...] = ()
    removed: tuple[Column, ...] = ()
    retyped: tuple[Retyped, ...] = ()

    @property
    def breaking(self) -> bool:
        return bool(self.removed or self.retyped)


class Change(NamedTuple):
    node: NodeId
    change: Literal["added", "removed", "modified", "renamed"]
    # Something that read this node, here or outside, no longer gets what it got.
    breaking: bool = False
    wording_only: bool = False
    was: NodeId | None = None  # its old id, if renamed
    settings: tuple[SettingChange, ...] = ()
    columns: ColumnChanges = ColumnChanges()


class AffectedOutput(NamedTuple):
    node: NodeId
    owner: str | None
    columns: ColumnChanges


class Diff(NamedTuple):
    changes: tuple[Change, ...]
    affected: tuple[NodeId, ...]  # the nodes whose rows can differ, the changed ones among them
    outputs: tuple[AffectedOutput, ...]
    touched: tuple[NodeId, ...] = ()  # the changed nodes, and those whose parameter, binding or path changed


def compare(old: Workflow, new: Workflow) -> Diff:
    renames = _renames(old, new)
    old_ids = {new_id: old_id for old_id, new_id in renames.items()}
    readers = reversed_graph(new.graph())
    newly_failing = {error.node for error in new.errors} - {
        renames.get(parse_node_id(error.node or ""), error.node) for error in old.errors
    }

    def breaks(node_ids: set[NodeId]) -> bool:
        return bool(newly_failing) and not newly_failing.isdisjoint(reachable(readers, node_ids))

    changes: list[Change] = []
    starts = _touched_by_settings(old, new, old_ids)
    if settings := tuple(_workflow_settings(old, new, renames)):
        wording = all(setting.wording for setting in settings)
        changes.append(Change(WORKFLOW, "modified", breaks(starts), wording, settings=settings))
    for node_id, now in new.nodes.items():
        was = old.nodes.get(old_ids.get(node_id, node_id))
        if was is None:
            columns = column_changes(Schema(), _delivered(now))
            changes.append(Change(node_id, "added", settings=_all_settings(now.node), columns=columns))
            starts.add(node_id)
            continue
        settings = tuple(_node_settings(was, now, old, new, renames))
        if not settings and node_id not in old_ids:
            continue
        wording = all(setting.wording for setting in settings)
        columns = column_changes(_delivered(was), _delivered(now)) if not wording else ColumnChanges()
        moved = now.node.kind in OUTPUT_KINDS and any(
            setting.key in ("file", "tab", "path") for setting in settings
        )
        breaking = moved or columns.breaking or (not wording and breaks({node_id}))
        if node_id in old_ids:
            breaking = breaking or was.node.id in readers  # a reference was left behind
            starts.add(was.node.id)
        kind: Literal["renamed", "modified"] = "renamed" if node_id in old_ids else "modified"
        changes.append(
            Change(node_id, kind, breaking, wording and not breaking, old_ids.get(node_id), settings, columns)
        )
        if not wording:
            starts.add(node_id)
    for node_id in old.nodes:
        if node_id not in new.nodes and node_id not in renames:
            changes.append(Change(node_id, "removed", breaking=True))
            starts.add(node_id)

    reached = reachable(readers, starts)
    affected = tuple(node_id for node_id in new.nodes if node_id in reached)
    outputs = []
    for now in (new.nodes[node_id] for node_id in affected):
        if now.node.kind in OUTPUT_KINDS:
            was = old.nodes.get(old_ids.get(now.node.id, now.node.id))
            columns = column_changes(_delivered(was), _delivered(now)) if was else ColumnChanges()
            outputs.append(AffectedOutput(now.node.id, now.node.spec.get("owner"), columns))
    touched = starts | {change.node for change in changes}
    return Diff(tuple(changes), affected, tuple(outputs), tuple(filter(touched.__contains__, new.nodes)))


def column_changes(old: Schema | None, new: Schema | None) -> ColumnChanges:
    if old is None or new is None or old.broken or new.broken:
        return ColumnChanges()
    before, after = dict(old.columns), dict(new.columns)
    return ColumnChanges(
        tuple(column for column in new if column.name not in before),
        tuple(column for column in old if column.name not in after),
        tuple(
            Retyped(name, before[name], data_type)
            for name, data_type in new
            if name in before and before[name] != data_type and UNKNOWN not in (before[name], data_type)
        ),
    )


def tally(diff: Diff) -> str:
    words = {"added": "new", "modified": "changed", "renamed": "renamed", "removed": "removed"}
    counts = {word: sum(change.change == kind for change in diff.changes) for kind, word in words.items()}
    counts["breaking"] = sum(change.breaking for change in diff.changes)
    return ", ".join(f"{count} {word}" for word, count in counts.items() if count) or "No changes"


def summary(diff: Diff) -> str:
    """A commit message: a subject, then a line for each change."""
    verbs = {"added": "Add", "modified": "Change", "renamed": "Rename", "removed": "Remove"}
    lines = []
    for change in diff.changes:
        settings = () if change.change == "added" else change.settings
        keys = ", ".join(dict.fromkeys(re.split(r"[.\[ ]", setting.key)[0] for setting in settings))
        subject = f"{change.was} to {change.node}" if change.was else change.node
        lines.append(f"{verbs[change.change]} {subject}" + (f": {keys}" if keys else ""))
    if len(lines) <= 1:
        subject, lines = lines[0] if lines else "Tidy node files", []
    else:
        subject = f"Update {counted(len(lines), 'node')} ({tally(diff)})"
    if diff.outputs:
        lines.append("Outputs affected: " + ", ".join(output.node for output in diff.outputs))
    return "\n\n".join(filter(None, [subject, "\n".join(lines)])) + "\n"


def _delivered(compiled: Compiled) -> Schema | None:
    if compiled.schema is None and compiled.steps and compiled.steps[-1].inputs:
        return compiled.steps[-1].inputs[0].schema
    return compiled.schema


def _all_settings(node: Node) -> tuple[SettingChange, ...]:
    known = node.keys_schema["properties"] if node.readable else {}
    return tuple(
        SettingChange(key, None, value, known[key].get("x-wording", False))
        for key, value in (without_defaults(node.spec, node.keys_schema) if known else {}).items()
        if key not in ("kind", "name")
    )


def _node_settings(
    was: Compiled, now: Compiled, old: Workflow, new: Workflow, renames: Mapping[NodeId, NodeId]
) -> Iterator[SettingChange]:
    before, after = old.files.get(was.node.file), new.files.get(now.node.file)
    if not (was.node.readable and now.node.readable):
        yield from _changed_text("file", before, after)
    elif before != after or before is None or (renames and not renames.keys().isdisjoint(was.node.inputs)):
        spec = _with_renames(was.node.spec, renames) if after != before else was.node.spec
        # A title that is written out as it would be by default is no change.
        same = dict.fromkeys(("name", "title") if was.node.title == now.node.title else ("name",), "")
        yield from changed_settings(spec | same, now.node.spec | same, now.node.keys_schema)
        files = _output_file(was), _output_file(now)
        if "file" not in spec | now.node.spec and all(files) and files[0] != files[1]:
            yield SettingChange("file", *files, False)
    for (path, content), earlier in zip(now.companions.items(), was.companions.values(), strict=False):
        if content != earlier and canonical_python(content or b"") != canonical_python(earlier or b""):
            yield from _changed_text(path.rpartition("/")[2], earlier, content)


def _output_file(compiled: Compiled) -> str | None:
    """With no `file` key it comes from the node's name, and so follows a rename."""
    last = compiled.steps[-1].step if compiled.steps else None
    return last.local_path if isinstance(last, Destination) else None


def _changed_text(key: str, old: bytes | None, new: bytes | None) -> Iterator[SettingChange]:
    before, after = (
        (content or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n") for content in (old, new)
    )
    if before != after:
        yield SettingChange(key, before, after, False)


def _workflow_settings(
    old: Workflow, new: Workflow, renames: Mapping[NodeId, NodeId]
) -> Iterator[SettingChange]:
    if old.settings.spec and new.settings.spec:
        before = _with_renames(old.settings.spec, renames)
        yield from changed_settings(before, new.settings.spec, registry.settings_schema())
        # Quotes alone make text of a date, or of a number such as 1.10.
        for name, now in new.settings.parameters.items():
            was = old.settings.parameters.get(name, now)
            if was.text == now.text and was.type != now.type:
                yield SettingChange(f"parameters.{name} (type)", was.type, now.type, False)
    else:
        yield from _changed_text("file", old.files.get(SETTINGS_FILE), new.files.get(SETTINGS_FILE))


def _touched_by_settings(old: Workflow, new: Workflow, old_ids: Mapping[NodeId, NodeId]) -> set[NodeId]:
    """The nodes that read a parameter, binding or path whose value changed."""
    before, after = old.settings, new.settings
    names = {name for name, _ in before.parameters.items() ^ after.parameters.items()}
    reads_one = re.compile(rf"@({'|'.join(map(re.escape, names))})\b|\bctx\.params\b".encode())
    return {
        node_id
        for node_id, compiled in new.nodes.items()
        if (names and reads_one.search(new.files.get(compiled.node.file, b"")))
        or before.bindings.get(old_ids.get(node_id, node_id)) != after.bindings.get(node_id)
        or before.paths.get(old_ids.get(node_id, node_id)) != after.paths.get(node_id)
    }


def _renames(old: Workflow, new: Workflow) -> dict[NodeId, NodeId]:
    """Old ids with new ones. A renamed node keeps its settings, or else its title or most of its place."""
    arrivals: dict[str, list[Compiled]] = {}
    for node_id, compiled in new.nodes.items():
        if node_id not in old.nodes and compiled.node.readable:
            arrivals.setdefault(compiled.node.kind, []).append(compiled)
    renames: dict[NodeId, NodeId] = {}
    if not arrivals:
        return renames
    old_readers, new_readers = reversed_graph(old.graph()), reversed_graph(new.graph())
    for exact in (True, False):
        for node_id, was in old.nodes.items():
            if node_id in new.nodes or node_id in renames or not was.node.readable:
                continue
            spec = _with_renames(was.node.spec, renames)
            for now in arrivals.get(was.node.kind, []):
                same_title = "title" in spec and spec["title"] == now.node.spec.get("title")
                same_inputs = [renames.get(source, source) for source in was.node.inputs] == now.node.inputs
                if not (same_inputs or same_title):
                    continue
                differing = _differing_keys(spec, now)
                same_place = same_inputs and not set(old_readers[node_id]).isdisjoint(
                    new_readers[now.node.id]
                )
                if not differing if exact else same_title or (same_place and len(differing) == 1):
                    renames[node_id] = now.node.id
                    arrivals[was.node.kind].remove(now)
                    break
    return renames


def _differing_keys(spec: Mapping[str, object], now: Compiled) -> set[str]:
    changes = changed_settings(spec, now.node.spec, now.node.keys_schema)
    return {change.key for change in changes if not change.wording} - {"name"}


def _with_renames(value: Any, renames: Mapping[NodeId, NodeId]) -> Any:
    """A spec with the ids of renamed nodes replaced, in references, keys, SQL and Python alike."""
    if not renames:
        return value
    if isinstance(value, dict):
        return {renames.get(key, key): _with_renames(entry, renames) for key, entry in value.items()}
    if isinstance(value, list):
        return [_with_renames(entry, renames) for entry in value]
    if isinstance(value, str):
        return re.sub(
            r"""(?<![^'"])\w+\.\w+""", lambda match: renamed_reference(Reference(match[0]), renames), value
        )
    return value
