"""Creates a new project."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from savflow.core import registry
from savflow.core.diagnostics import did_you_mean, failure, listed
from savflow.core.files import write_atomically
from savflow.core.yaml_write import inline
from savflow.graph.model import NODES_FOLDER, SETTINGS_FILE, Files, default_title
from savflow.project.editor_schemas import EDITOR_SETTINGS, editor_settings, refresh_schemas
from savflow.project.env_file import extended_env_file, storing_secrets
from savflow.project.folder import DRAFTS_FOLDER, SCHEMAS_FOLDER, defines_workflow
from savflow.project.git import start_repository
from savflow.state.paths import confined, replaceable
from savflow.state.snapshots import SNAPSHOTS_FOLDER, Snapshots

_EVERY_PROJECT = "common"
# These are stored without the leading dot, or the wheel would omit them and our own git would obey them.
_DOTTED = re.compile(r"^(gitignore|gitattributes|github)\b")


def template_names() -> list[str]:
    folders = Path(registry.data_folder("project_template")).iterdir()
    return sorted(folder.name for folder in folders if (folder / SETTINGS_FILE).exists())


def template_files(name: str, folder: Path) -> dict[str, bytes]:
    """A template's own files, for a project in `folder`."""
    if name not in template_names():
        hint = did_you_mean(name, template_names()) or f"the templates are {listed(template_names())}"
        raise failure("unknown-template", f"there is no template `{name}`", hint)
    files = _template_folder_files(name)
    title = inline(default_title(folder.resolve().name.replace("-", " ") or "workflow"))
    return files | {SETTINGS_FILE: files[SETTINGS_FILE].replace(b"$name", title.encode())}


def create_project(
    folder: Path,
    files: Files,
    action: str = "init",
    summary: str = "",
    secrets: Mapping[str, str] | None = None,
) -> list[str]:
    """Writes `files` and the supporting files, and starts git. Returns supporting files that were there.

    Nothing is overwritten. The settings file comes last, so until the end there is no project.
    """
    if (folder / SETTINGS_FILE).exists():
        raise failure("project-exists", f"`{folder}` already contains a project", "choose another folder")
    # Nodes that are also in `files` may be left over from an interrupted attempt.
    present = (file.relative_to(folder).as_posix() for file in folder.glob(f"{NODES_FOLDER}/**/*"))
    if any(defines_workflow(path) and path not in files for path in present):
        raise failure("project-exists", f"`{folder}` already contains nodes", "choose another folder")
    if clashes := [path for path, content in files.items() if _differs(folder / path, content)]:
        help = "move them, or choose another folder"
        raise failure("project-exists", f"`{folder}` already has {listed(clashes)}", help)

    supporting = _template_folder_files(_EVERY_PROJECT) | {EDITOR_SETTINGS: editor_settings()}
    empty_folders = (DRAFTS_FOLDER, NODES_FOLDER)
    # All are checked first, so that a refusal leaves the folder as it was.
    for path in (".gitignore", *empty_folders, SCHEMAS_FOLDER, SNAPSHOTS_FOLDER):
        confined(folder, path)
    if secrets:
        extended_env_file(folder, secrets)
    kept = [path for path, content in supporting.items() if _differs(folder / path, content)]
    if ".gitignore" in kept:
        # Append our lines, or `git add` would pick up real data.
        kept.remove(".gitignore")
        theirs = (folder / ".gitignore").read_bytes()
        ours = supporting[".gitignore"]
        supporting[".gitignore"] = theirs if ours in theirs else theirs.rstrip(b"\r\n") + b"\n\n" + ours
    everything = {path: content for path, content in supporting.items() if path not in kept} | dict(files)
    targets = {path: replaceable(folder, path) for path in everything}
    for path in everything.keys() - {SETTINGS_FILE}:
        write_atomically(targets[path], everything[path])
    for empty in empty_folders:
        (folder / empty).mkdir(parents=True, exist_ok=True)
    if not os.path.lexists(folder / "data"):  # a link to a shared drive is fine: nothing is written there
        (folder / "data").mkdir()
    start_repository(folder.resolve())
    with storing_secrets(folder, secrets or {}):
        refresh_schemas(folder)
    write_atomically(targets[SETTINGS_FILE], everything[SETTINGS_FILE])
    definition = {path: content for path, content in files.items() if defines_workflow(path)}
    Snapshots(folder).take(definition, action, summary=summary)
    return kept


def _template_folder_files(name: str) -> dict[str, bytes]:
    top = Path(registry.data_folder("project_template")) / name
    files = sorted(file for file in top.rglob("*") if file.is_file())
    return {
        _DOTTED.sub(r".\1", file.relative_to(top).as_posix()).removesuffix(".tmpl"): file.read_bytes()
        for file in files
    }


def _differs(file: Path, content: bytes) -> bool:
    return file.exists() and file.read_bytes() != content
