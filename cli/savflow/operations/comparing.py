"""`diff`: finds its two sides, each a snapshot, a git revision, a Savant file or the files as they are."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from os.path import isfile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from savflow.core.diagnostics import Diagnostic, SavflowError, failure, suggestion
from savflow.graph.model import SETTINGS_FILE, Files, Workflow
from savflow.operations.base import ProjectBase

if TYPE_CHECKING:
    from savflow.graph.diff import Diff
    from savflow.project.git import Repository
    from savflow.state.snapshots import Snapshots


class Side(NamedTuple):
    label: str
    workflow: Workflow
    left_out: tuple[Diagnostic, ...] = ()  # changes in a Savant file that no node's settings can show
    secrets: Mapping[str, str] | None = None  # those of a Savant file, to hold against another's


class WorkflowComparison(NamedTuple):
    old: Side
    new: Side
    diff: Diff
    warnings: tuple[Diagnostic, ...] = ()
    made_by: tuple[
        str, ...
    ] = ()  # from the last apply: `git`, and the commands, that changed the files since


class Comparing(ProjectBase):
    def diff(self, old: str | None = None, new: str | None = None) -> Diff:
        """What changed in meaning. By default: from the last apply, or else `HEAD`, to the files."""
        return self.compare(old, new).diff

    def compare(self, old: str | None = None, new: str | None = None) -> WorkflowComparison:
        """As `diff`, with both sides compiled."""
        from savflow.graph.diff import compare

        if old and new and isfile(old) and isfile(new):
            return compare_savant_files(old, new)
        sides = _Sides(self)
        if old and new is None and not isfile(old) and (span := re.fullmatch(r"(.*?)(\.\.\.?)(.*)", old)):
            old, new = span[1] or "HEAD", span[3] or "HEAD"
            if span[2] == "...":
                old = sides.repository().merge_base(old, new)[:12]
        if old and new is None and isfile(old) and not Path(old).resolve().is_relative_to(self.target.parent):
            # An export by itself is the new side: the question is what someone changed on the canvas.
            before = sides.named(None)
            after = sides.named(old, beside=before)
        elif old and isfile(old):
            after = sides.named(new)
            before = sides.named(old, beside=after)
        else:
            before = sides.named(old) if old else sides.last_applied()
            after = sides.named(new, beside=before)
        diff = compare(before.workflow, after.workflow)
        made_by = tuple(sides.changers(before)) if diff.changes and not (old or new) else ()
        return WorkflowComparison(
            before, after, diff, (*sides.snapshots.skipped, *before.left_out, *after.left_out), made_by
        )


class _Sides:
    def __init__(self, project: ProjectBase) -> None:
        from savflow.state.snapshots import Snapshots

        self.project = project
        self.files = project.files()
        self.snapshots: Snapshots = Snapshots(project.root)
        self._repository: Repository | None = None

    def repository(self) -> Repository:
        from savflow.project.git import Repository

        self._repository = self._repository or Repository(self.project.root, self.files)
        return self._repository

    def named(self, name: str | None, beside: Side | None = None) -> Side:
        from savflow.project.git import in_repository
        from savflow.state.snapshots import BUILT

        if name is None:
            return Side("the files", self.project.compile(self.files))
        if isfile(name):
            return _savant_side(name, self.project.compile, beside, self.project.root)
        # A branch or tag wins over the start of a snapshot's id, since its name was chosen.
        if name != BUILT and in_repository(self.project.root) and self.repository().resolve(name):
            return self._side(name, self.repository().files_at(name))
        if snapshot := self.snapshots.find(name, self.project.env):
            return self._side(
                "the last build" if name == BUILT else f"snapshot {snapshot.id}",
                self.snapshots.files(snapshot),
            )
        if name == BUILT:
            raise failure(
                "unknown-snapshot", "nothing has been built yet", suggestion("run {command}", "build")
            )
        git = (
            "a git revision"
            if in_repository(self.project.root)
            else "a git revision (there is no repository here)"
        )
        message = f"`{name}` is not a snapshot, {git} or a Savant file"
        help = suggestion("{command} lists snapshots, and `git log` commits", "history")
        raise failure("unknown-revision", message, help)

    def last_applied(self) -> Side:
        if snapshot := self.snapshots.latest("apply"):
            return self._side(f"the last apply ({snapshot.id})", self.snapshots.files(snapshot))
        if committed := self._committed():
            return self._side("HEAD", committed)
        if snapshot := self.snapshots.earliest():
            return self._side(f"the first snapshot ({snapshot.id})", self.snapshots.files(snapshot))
        return self._side("an empty project", {})

    def changers(self, applied: Side) -> list[str]:
        """What has changed the files since the last apply, other than a hand edit."""
        actions = self.snapshots.actions_since("apply")
        if actions is None:
            return []
        found = [action for action in ("mv", "rm", "bind", "restore") if action in actions]
        arrived = self.files.items() - applied.workflow.files.items()
        return found + ["git"] * (not arrived.isdisjoint(self._committed().items()))

    def _committed(self) -> Files:
        from savflow.project.git import in_repository

        has_commit = in_repository(self.project.root) and self.repository().resolve("HEAD")
        return self.repository().files_at("HEAD") if has_commit else {}

    def _side(self, label: str, files: Files) -> Side:
        files = files or {SETTINGS_FILE: self.files[SETTINGS_FILE]}
        return Side(label, compile_side(self.project, files))


def compile_side(project: ProjectBase, files: Files, paths: Mapping[str, str] | None = None) -> Workflow:
    """A side may predate the project's environment or one of its parameters. It still gets the others."""
    from savflow.compiler.settings import Options, read_settings

    try:
        return project.compile(files, paths=paths)
    except SavflowError:
        spec = read_settings(files[SETTINGS_FILE], Options())[0].spec
    env = project.env if project.env in spec["environments"] else None
    params = {name: text for name, text in project.params.items() if name in spec.get("parameters", ())}
    return ProjectBase(project.root, env=env, params=params).compile(files, paths=paths)


def compare_savant_files(old: str, new: str) -> WorkflowComparison:
    """Two Savant files need no project."""
    from savflow.compiler.loop import Compiler
    from savflow.graph.diff import compare

    before = _savant_side(old, Compiler().compile)
    after = _savant_side(new, Compiler().compile, before)
    return WorkflowComparison(before, after, compare(before.workflow, after.workflow), after.left_out)


def _savant_side(
    path: str, compile: Callable[[Files], Workflow], beside: Side | None = None, root: Path | None = None
) -> Side:
    """Savant renews every id on import, so its steps take their names from the other side's nodes."""
    from savflow.compiler.loop import Compiler
    from savflow.importing.alignment import align
    from savflow.importing.new_project import project_of
    from savflow.importing.redacting import redact
    from savflow.importing.savant_file import check_file
    from savflow.savant.reading import load_savant_file

    file = load_savant_file(Path(path))
    if beside is None:
        file, secrets, *_ = redact(file, root)
        return Side(path, Compiler().compile(project_of(check_file(file)).files), secrets=secrets)
    checked = check_file(redact(file, root, [beside.workflow], known=beside.secrets).file)
    workflow, problems = align(checked, beside.workflow, compile)
    left_out = checked.file.diagnostics_for(problem for problem in problems if problem.code == "not-merged")
    return Side(path, workflow, tuple(left_out))
