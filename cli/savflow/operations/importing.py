"""`import`, and `check` of a project or a Savant file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from savflow.core.diagnostics import Diagnostic, SavflowError, errors_in, failure
from savflow.core.secrets import names_in
from savflow.graph.model import CANVAS_FILE, SETTINGS_FILE
from savflow.operations.comparing import Comparing

if TYPE_CHECKING:
    from savflow.graph.diff import Diff
    from savflow.importing.merge_base import MergeBase
    from savflow.importing.redacting import MovedSecret
    from savflow.importing.savant_file import CheckedFile
    from savflow.savant.reading import FileProblem, SavantFile

# What a project cannot express, so that importing has put it right.
_REPAIRED = {
    "dropped-on-import": "the project leaves that out",
    "half-connector": "the project has the connector",
    "misplaced-parent": "a build puts that right",
    "stack-inlet": "a build puts that right",
    "incomplete-text": "a build puts that right",
}


class CheckResult(NamedTuple):
    diagnostics: list[Diagnostic]
    nodes: int = 0
    unchecked: tuple[str, ...] = ()  # the titles of steps whose input's columns the file does not tell of


class Imported(NamedTuple):
    root: Path
    nodes: Sequence[str]
    steps: int  # in the file
    diagnostics: Sequence[Diagnostic]  # the project exists even if some are errors
    kept: Sequence[str] = ()  # supporting files that were there already
    secrets: Sequence[MovedSecret] = ()  # now in `.env`


class Merged(NamedTuple):
    base: str  # the revision that the export was built from
    drafts: Sequence[str]
    deleted: Sequence[str]  # the nodes that the canvas no longer has; they are still in the project
    diff: Diff  # of the drafts and the deletions
    diagnostics: Sequence[Diagnostic]
    secrets: Sequence[MovedSecret] = ()  # new in `.env`, or in the drafts


class Importing(Comparing):
    def check(self) -> CheckResult:
        """Checks every node and the kept canvas, reading no data. Mistakes are in the result, not raised."""
        from savflow.savant.canvas import read_canvas

        workflow = self.compile()
        diagnostics = list(workflow.diagnostics)
        try:
            read_canvas(workflow.files.get(CANVAS_FILE))
        except SavflowError as error:
            diagnostics += error.diagnostics
        return CheckResult(diagnostics, len(workflow.nodes))

    @staticmethod
    def check_file(path: str | os.PathLike[str]) -> CheckResult:
        """Checks any Savant file; no project is needed. Mistakes are in the result, not raised."""
        from savflow.importing.savant_file import open_savant_file

        try:
            checked = open_savant_file(path)
        except SavflowError as error:
            return CheckResult(list(error.diagnostics))
        return CheckResult(checked.diagnostics, len(checked.compiled), tuple(checked.unchecked))

    @staticmethod
    def import_file(path: str | os.PathLike[str], folder: str | os.PathLike[str] = ".") -> Imported:
        """Makes a new project from a Savant file, even one with errors, if its wiring can be read."""
        from savflow.compiler.loop import Compiler
        from savflow.importing.new_project import project_of
        from savflow.importing.redacting import redact
        from savflow.importing.savant_file import check_file
        from savflow.project.scaffold import create_project
        from savflow.savant.reading import load_savant_file

        root = Path(folder)
        if (root / SETTINGS_FILE).exists():
            help = f"choose another folder, or merge the file into it: `savflow -C {root} import FILE`"
            raise failure("project-exists", f"`{root}` already holds a project", help)
        redacted = redact(load_savant_file(path), root)
        checked = check_file(redacted.file)
        project = project_of(checked)
        workflow = Compiler().compile(project.files)
        failing = {found.node for found in workflow.errors}
        # A project forgives some things that Savant does not, such as a date written as text.
        forgiven = [
            problem
            for problem in checked.inner
            if problem.severity == "error"
            and problem.code != "unknown-step"
            and project.node_ids[problem.node.id if problem.node else ""] not in failing
        ]
        diagnostics = [*_of_the_file(checked, (*forgiven, *project.problems)), *workflow.diagnostics]
        summary, secrets = f"Import {Path(path).name}", redacted.to_store(project.files)
        kept = create_project(root, project.files, "import", summary, secrets)
        moved = redacted.moved(project.files)
        diagnostics += [each.warning(project.files) for each in moved]
        return Imported(root, list(workflow.nodes), len(checked.compiled), diagnostics, kept, moved)

    def merge_export(self, path: str | os.PathLike[str], base: str | None = None) -> Merged:
        """Writes drafts for the canvas's changes since `base`, by default the revision that was built.

        A conflict raises `SavflowError` with both sides, and nothing is written.
        """
        from savflow.compiler.loop import Compiler
        from savflow.graph.diff import compare
        from savflow.importing.alignment import align
        from savflow.importing.merge_base import was_built
        from savflow.importing.merging import merge
        from savflow.importing.redacting import redact
        from savflow.importing.savant_file import check_file
        from savflow.project.drafts import create_drafts, files_of
        from savflow.project.env_file import store_secrets
        from savflow.savant.reading import load_savant_file
        from savflow.state.snapshots import Snapshots

        file = load_savant_file(path)
        start, skipped = self._base_of(file, base)
        compiler = Compiler()
        ours = compiler.compile(self.files(), start.options)
        if not ours.settings.spec or not all(compiled.node.readable for compiled in ours.nodes.values()):
            ours.require_valid()
        redacted = redact(file, self.root, [start.workflow, ours], partial(was_built, Snapshots(self.root)))
        export = check_file(redacted.file)
        titles = {compiled.node.name: compiled.node.title for compiled in ours.nodes.values()}
        theirs = align(export, start.workflow, lambda files: compiler.compile(files, start.options), titles)
        changed, deleted = merge(start.workflow, ours, theirs.workflow)
        gone = {file for node_id in deleted for file in files_of(node_id, ours.files)}
        after = compiler.compile(
            {file: content for file, content in {**ours.files, **changed}.items() if file not in gone},
            start.options,
        )
        known = {found[:5] for found in ours.errors}
        new_errors = [found for found in after.errors if found[:5] not in known and found.node != "workflow"]
        # What an export adds to steps that we built ourselves never reaches the project.
        built = {step_node.title for step_node in start.workflow.steps()}
        of_the_file = [
            found
            for found in _of_the_file(export, theirs.problems)
            if found.code != "dropped-on-import" or found.title not in built
        ]
        diagnostics = [*skipped, *of_the_file, *new_errors]
        secrets, had = redacted.to_store(after.files), names_in(ours.files.values())
        store_secrets(self.root, secrets)
        drafts = create_drafts(self.root, changed, ours.files) if changed else []
        moved = [each for each in redacted.moved(after.files) if each.name in secrets or each.name not in had]
        diagnostics += [each.warning(after.files) for each in moved]
        return Merged(start.label, drafts, deleted, compare(ours, after), diagnostics, moved)

    def _base_of(self, export: SavantFile, revision: str | None) -> tuple[MergeBase, Sequence[Diagnostic]]:
        from savflow.compiler.settings import Options
        from savflow.importing.merge_base import MergeBase, find_base
        from savflow.savant.writer import find_build_tag
        from savflow.state.snapshots import Snapshots

        options = Options(self.env, self.params)
        if revision is not None:
            side, _, _, skipped, _ = self.compare(revision, revision)
            if errors := errors_in(side.workflow.diagnostics):
                message = f"`{revision}` has errors, so it is not the revision that was built"
                raise failure("unknown-base", message, f"the first: {errors[0].message}")
            return MergeBase(side.label, side.workflow, options), skipped
        tag, snapshots = find_build_tag(export.tags), Snapshots(self.root)
        if tag and (found := find_base(tag, self.root, self.files(), options, snapshots)):
            return found, snapshots.skipped
        reason = f"no snapshot or commit builds its tag `{tag}`" if tag else "it has no `savflow:` tag"
        help = (
            "name that revision with `--base REV` (see `git log` and `savflow history`), "
            "or make a new project with `savflow import FILE DIR`"
        )
        message = f"cannot tell which revision of this project `{export.path}` started from: {reason}"
        raise failure("unknown-base", message, help)


def _of_the_file(checked: CheckedFile, others: Iterable[FileProblem]) -> list[Diagnostic]:
    outer = [
        problem._replace(severity="warning", help=_REPAIRED[problem.code])
        if problem.code in _REPAIRED
        else problem
        for problem in checked.outer
        if problem.code != "dead-end"
    ]
    return checked.file.diagnostics_for((*outer, *others))
