"""Drafts: new or changed files in `.seeknal/drafts/` that have not been applied yet."""

import os
from collections.abc import Container, Iterable
from pathlib import Path
from typing import NamedTuple

from savflow.core import registry
from savflow.core.diagnostics import SavflowError, did_you_mean, failure, listed, suggestion
from savflow.graph.ids import WORKFLOW, NodeId, join_node_id, parse_node_id, split_node_id
from savflow.graph.model import (
    CANVAS_FILE,
    NODE_ENDINGS,
    NODES_FOLDER,
    SETTINGS_FILE,
    Files,
    node_named,
    node_path,
)
from savflow.project.folder import DRAFTS_FOLDER
from savflow.state.paths import STATE_FOLDER, confined, replaceable
from savflow.state.transaction import content_of, locked, settled, write_together

# For each draft that `edit` or `import` made, a copy of the applied file that it was taken from.
ORIGINS_FOLDER = f"{STATE_FOLDER}/origins"

# The two files that are not nodes, with their drafts' names.
_OTHER_TARGETS = {"draft_workflow.yml": SETTINGS_FILE, "draft_canvas.json": CANVAS_FILE}
_CANVAS = parse_node_id("canvas")  # used in place of a node's id for canvas.json


class Draft(NamedTuple):
    path: str  # from the project's root, if it is inside the project
    target: str  # the file that it becomes
    content: bytes
    origin: bytes | None  # the applied file as it was when the draft was taken from it

    @property
    def node(self) -> NodeId:
        return node_of(self.target)

    @property
    def waiting(self) -> bool:
        """Whether it is in the drafts folder. Applying moves such a draft, and copies any other."""
        return self.path.rpartition("/")[0] == DRAFTS_FOLDER


def node_of(target: str) -> NodeId:
    """The id of the node that an applied file belongs to; `workflow` or `canvas` for those two files."""
    if target in _OTHER_TARGETS.values():
        return WORKFLOW if target == SETTINGS_FILE else _CANVAS
    folder, _, name = target.removeprefix(NODES_FOLDER + "/").rpartition("/")
    return join_node_id(folder.removesuffix("s"), os.path.splitext(name)[0])


def files_of(node_id: NodeId, paths: Container[str]) -> list[str]:
    """A node's file, and any companion of the same name."""
    if node_id == WORKFLOW:
        return [SETTINGS_FILE]
    stem = node_path(*split_node_id(node_id), ending="")
    return [stem + ending for ending in NODE_ENDINGS if stem + ending in paths]


def find_node(name: str, paths: Iterable[str]) -> NodeId:
    """Finds a node's id from its id or unique name. It uses paths, so it also finds a file with errors."""
    ids = sorted({node_of(path) for path in paths} - {_CANVAS})
    return node_named(name, {node_id: split_node_id(node_id)[1] for node_id in ids})


def draft_path(target: str) -> str:
    """Where the draft of an applied file goes."""
    return f"{DRAFTS_FOLDER}/draft_{node_of(target).replace('.', '_', 1)}{os.path.splitext(target)[1]}"


def origin_path(draft: str) -> str:
    return f"{ORIGINS_FOLDER}/{draft.rpartition('/')[2]}"


def is_draft_name(name: str) -> bool:
    """Editors' scratch files are not drafts."""
    return name in _OTHER_TARGETS or (name.endswith(NODE_ENDINGS) and name[0] not in ".#~")


def require_undrafted(root: Path, node_id: NodeId) -> None:
    """Raises if the node already has a draft, in YAML or in Python."""
    paths = (draft_path(node_path(*split_node_id(node_id), ending)) for ending in NODE_ENDINGS)
    if existing := [path for path in paths if (root / path).exists()]:
        raise _already_drafted(existing)


def create_draft(root: Path, target: str, content: bytes) -> str:
    """Writes the draft of a new file, and gives its path. Never overwrites, and needs no lock."""
    path = draft_path(target)
    origin = replaceable(root, origin_path(path))
    confined(root, DRAFTS_FOLDER).mkdir(parents=True, exist_ok=True)
    try:
        (root / path).touch(exist_ok=False)
    except FileExistsError:
        raise _already_drafted([path]) from None
    try:
        origin.unlink(missing_ok=True)
        (root / path).write_bytes(content)
    except BaseException:
        (root / path).unlink()
        raise
    return path


def create_drafts(root: Path, contents: Files, taken_from: Files) -> list[str]:
    """Writes drafts for these applied files, all or none, and gives their paths. Never overwrites.

    Each remembers its file in `taken_from`, so that `apply` notices if that changes in the meantime.
    """
    paths = {target: draft_path(target) for target in contents}
    with locked(root):
        if existing := [path for path in paths.values() if (root / path).exists()]:
            raise _already_drafted(existing)
        origins = {origin_path(path): taken_from.get(target) for target, path in paths.items()}
        write_together(root, origins | {path: contents[target] for target, path in paths.items()})
    return list(paths.values())


def draft_names(root: Path) -> list[str]:
    folder = root / DRAFTS_FOLDER
    names = filter(is_draft_name, os.listdir(folder)) if folder.is_dir() else ()
    return sorted(name for name in names if (folder / name).is_file())


def drafted_nodes(root: Path) -> list[str]:
    """The ids of the drafted nodes, from the drafts' file names."""
    targets = filter(None, map(_target_by_name, draft_names(root)))
    return list(dict.fromkeys(map(node_of, targets)))


def list_drafts(root: Path) -> list[Draft]:
    return settled(root, lambda _: [_read(root, root / DRAFTS_FOLDER / name) for name in draft_names(root)])


def find_drafts(root: Path, arguments: Iterable[str | os.PathLike[str]]) -> list[Draft]:
    """The drafts named by path, file name, node id or unique name, with companions; all by default."""
    names = [os.fspath(argument) for argument in arguments]
    if not names:
        return list_drafts(root)
    files = settled(root, lambda _: [file for name in names for file in _files_named(root, name)])
    return [_read(root, file) for file in dict.fromkeys(files)]


def _files_named(root: Path, argument: str) -> list[Path]:
    folder = root / DRAFTS_FOLDER
    targets = {name: _target_by_name(name) for name in draft_names(root)}
    for file in (folder / argument, Path(argument), root / argument):
        if is_draft_name(file.name) and os.path.isfile(file):
            file = file.parent.resolve() / file.name
            if file.parent != folder.resolve():
                return [file]
            return [folder / name for name in targets if Path(name).stem == file.stem]
    ids = {name: node_of(target) for name, target in targets.items() if target}
    matches = {
        node_id
        for name, node_id in ids.items()
        if argument in (node_id, split_node_id(node_id)[1], Path(name).stem)
    }
    if len(matches) > 1:
        message = f"several drafts are named `{argument}`"
        raise failure("ambiguous-node", message, f"use one of {listed(sorted(matches))}")
    if not matches:
        known = dict.fromkeys(ids.get(name, name) for name in targets)
        hint = (
            f"the drafts are {listed(known)}" if known else "start one with `savflow draft` or `savflow edit`"
        )
        raise failure(
            "unknown-draft", f"there is no draft `{argument}`", did_you_mean(argument, known) or hint
        )
    return [folder / name for name, node_id in ids.items() if node_id in matches]


def _read(root: Path, file: Path) -> Draft:
    path = (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()
    content = file.read_bytes()
    target = _target_by_name(file.name) or _target_by_content(path, content)
    stem, ending = os.path.splitext(target)
    other_spelling = stem + (".yaml" if ending == ".yml" else ".yml")
    if ending != ".py" and (root / other_spelling).is_file():
        target = other_spelling
    draft = Draft(path, target, content, None)
    return draft._replace(origin=content_of(root / origin_path(path))) if draft.waiting else draft


def _target_by_name(name: str) -> str | None:
    if name in _OTHER_TARGETS:
        return _OTHER_TARGETS[name]
    stem, ending = os.path.splitext(name)
    for kind in sorted(registry.kind_names(), key=len, reverse=True):
        node_name = stem.removeprefix(f"draft_{kind}_")
        if node_name != stem and _is_name(node_name):
            return node_path(kind, node_name, ending)
    return None


def _target_by_content(path: str, content: bytes) -> str:
    from savflow.compiler.nodes import read_node

    node, diagnostics = read_node(path, content)
    if node.kind in registry.kind_names() and _is_name(node.spec.get("name")):
        return node_path(node.kind, node.name, ".py" if node.in_python else ".yml")
    if mistakes := [found._replace(node=None) for found in diagnostics if found.code != "misplaced-node"]:
        raise SavflowError(*mistakes)
    help = f"name it `draft_<kind>_<name>{os.path.splitext(path)[1]}`"
    raise failure(
        "misplaced-node", "the file's name does not say which node it is a draft of", help, file=path
    )


def _is_name(name: object) -> bool:
    return isinstance(name, str) and name.isascii() and name.replace("_", "a").isalnum()


def _already_drafted(paths: list[str]) -> SavflowError:
    message = f"there is already a draft at {listed(paths)}"
    return failure(
        "draft-exists", message, suggestion("edit it, apply it with {command}, or delete it", "apply")
    )
