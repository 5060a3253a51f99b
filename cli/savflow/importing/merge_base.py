"""Finds the revision of a project that an exported workflow was built from, by the build's tag."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from savflow.compiler.loop import Compiler
from savflow.compiler.settings import Options
from savflow.core.diagnostics import SavflowError
from savflow.graph.model import DEFAULT_ENVIRONMENT, SETTINGS_FILE, Files, Workflow
from savflow.importing.formula_forms import as_built_by_0_1
from savflow.project.git import Repository, in_repository
from savflow.savant.file_format import mapping
from savflow.savant.writer import build_tag
from savflow.state.secrets import secret_mark
from savflow.state.snapshots import Snapshot, Snapshots


class MergeBase(NamedTuple):
    label: str
    workflow: Workflow
    options: Options  # those of the build


def find_base(tag: str, root: Path, files: Files, options: Options, snapshots: Snapshots) -> MergeBase | None:
    """`files` are the project's, as they are now. Each revision is tried in each of its environments."""
    compiler = Compiler()
    tried: set[int] = set()
    for label, revision, given in _revisions(tag, root, files, options, snapshots):
        fingerprint = hash((*sorted(revision.items()), repr(given)))
        if fingerprint in tried or SETTINGS_FILE not in revision:
            continue
        tried.add(fingerprint)
        environments = list(dict.fromkeys([given.environment, DEFAULT_ENVIRONMENT]))
        for environment in environments:  # grows, once the revision's settings are read
            chosen = given._replace(environment=environment)
            try:
                workflow = compiler.compile(revision, chosen)
                if not workflow.errors and _builds(workflow, tag):
                    return MergeBase(label, workflow, chosen)
            except SavflowError:
                continue  # it predates the environment or a parameter
            environments += sorted(workflow.settings.spec.get("environments", {}).keys() - environments)
    return None


def _builds(workflow: Workflow, tag: str) -> bool:
    return build_tag(workflow) == tag or build_tag(as_built_by_0_1(workflow)) == tag


def was_built(snapshots: Snapshots, name: str, value: str) -> bool:
    """Whether this user once built the project with that value for a secret."""
    marks = (mapping(snapshot.details.get("secrets")).get(name) for snapshot in snapshots)
    return secret_mark(name, value) in marks


def _revisions(
    tag: str, root: Path, files: Files, options: Options, snapshots: Snapshots
) -> Iterator[tuple[str, Files, Options]]:
    """The most likely first. A build's snapshot records its tag and parameters.

    Anyone may have written a snapshot's details, so they are only hints.
    """
    taken = list(snapshots)
    for snapshot in (snapshot for snapshot in taken if snapshot.details.get("tag") == tag):
        params = mapping(snapshot.details.get("params"))
        built_with = Options(snapshot.environment, {name: str(params[name]) for name in params})
        yield f"the build {snapshot.id}", _files_of(snapshot, snapshots), built_with
    if in_repository(root):
        repository = Repository(root, files)
        for commit in repository.commits():
            yield f"commit {commit[:12]}", repository.files_at(commit), options
    yield "the files as they are", files, options
    for snapshot in {snapshot.id: snapshot for snapshot in taken}.values():
        yield f"snapshot {snapshot.id}", _files_of(snapshot, snapshots), options


def _files_of(snapshot: Snapshot, snapshots: Snapshots) -> Files:
    """Empty for a damaged snapshot, so that the search continues."""
    try:
        return snapshots.files(snapshot)
    except SavflowError:
        return {}
