"""`import` inside a project: merges the edits that were made on the canvas."""

from collections.abc import Sequence
from functools import partial

from savflow.compiler.loop import Compiler
from savflow.compiler.settings import Options
from savflow.core.diagnostics import Diagnostic, errors_in, failure
from savflow.core.secrets import names_in
from savflow.graph.diff import compare
from savflow.importing.alignment import align
from savflow.importing.merge_base import MergeBase, find_base, was_built
from savflow.importing.merging import merge
from savflow.importing.redacting import redact
from savflow.importing.savant_file import check_file
from savflow.operations.diff import compare_sides
from savflow.operations.import_ import file_diagnostics, guarding_export
from savflow.operations.workspace import PathLike, Workspace
from savflow.project.changes import new_diagnostics
from savflow.project.drafts import create_drafts, files_of
from savflow.project.env_file import storing_secrets
from savflow.results import Merged
from savflow.savant.reading import SavantFile, load_savant_file
from savflow.savant.writer import find_build_tag
from savflow.state.snapshots import Snapshots


def merge_export(workspace: Workspace, path: PathLike, base: str | None) -> Merged:
    file = load_savant_file(path)
    start, skipped = _base_of(workspace, file, base)
    compiler = Compiler()
    ours = compiler.compile(workspace.files(), start.options)
    if not ours.settings.spec or not all(compiled.node.readable for compiled in ours.nodes.values()):
        ours.require_valid()
    redacted = redact(
        file, workspace.root, [start.workflow, ours], partial(was_built, Snapshots(workspace.root))
    )
    export = check_file(redacted.file)
    titles = {compiled.node.name: compiled.node.title for compiled in ours.nodes.values()}
    theirs = align(export, start.workflow, lambda files: compiler.compile(files, start.options), titles)
    changed, deleted = merge(start.workflow, ours, theirs.workflow)
    gone = {file for node_id in deleted for file in files_of(node_id, ours.files)}
    after = compiler.compile(
        {file: content for file, content in {**ours.files, **changed}.items() if file not in gone},
        start.options,
    )
    new_errors = [found for found in new_diagnostics(ours.errors, after.errors) if found.node != "workflow"]
    # Keys that an export adds to steps that we built are never copied to the project, so do not warn.
    built = {step_node.title for step_node in start.workflow.steps()}
    of_the_file = [
        found
        for found in file_diagnostics(export, theirs.problems)
        if found.code != "dropped-on-import" or found.title not in built
    ]
    diagnostics = [*skipped, *of_the_file, *new_errors]
    secrets, had = redacted.to_store(after.files), names_in(ours.files.values())
    with guarding_export(workspace.root, path, redacted) as ignored, storing_secrets(workspace.root, secrets):
        drafts = create_drafts(workspace.root, changed, ours.files) if changed else []
    moved = [each for each in redacted.moved(after.files) if each.name in secrets or each.name not in had]
    diagnostics += [*(each.warning(after.files) for each in moved), *ignored]
    return Merged(start.label, drafts, deleted, compare(ours, after), diagnostics, moved)


def _base_of(
    workspace: Workspace, export: SavantFile, revision: str | None
) -> tuple[MergeBase, Sequence[Diagnostic]]:
    options = Options(workspace.env, workspace.params)
    if revision is not None:
        side, _, _, skipped, _ = compare_sides(workspace, revision, revision)
        if errors := errors_in(side.workflow.diagnostics):
            message = f"`{revision}` has errors, so it is not the revision that was built"
            raise failure("unknown-base", message, f"the first: {errors[0].message}")
        return MergeBase(side.label, side.workflow, options), skipped
    tag, snapshots = find_build_tag(export.tags), Snapshots(workspace.root)
    if tag and (found := find_base(tag, workspace.root, workspace.files(), options, snapshots)):
        return found, snapshots.skipped
    reason = f"no snapshot or commit builds its tag `{tag}`" if tag else "it has no `savflow:` tag"
    help = (
        "name that revision with `--base REV` (see `git log` and `savflow history`), "
        "or make a new project with `savflow import FILE DIR`"
    )
    if tag and any(snapshot.details.get("tag") == tag for snapshot in snapshots):
        reason = "another version of savflow built it, with other steps"
        help = "merge it with that version, then upgrade, build, and import the new build into Savant"
    message = f"cannot tell which revision of this project `{export.path}` started from: {reason}"
    raise failure("unknown-base", message, help)
