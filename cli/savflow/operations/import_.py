"""`import`: makes a new project from a Savant file."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from savflow.compiler.loop import Compiler
from savflow.core.diagnostics import Diagnostic, failure
from savflow.graph.model import SETTINGS_FILE
from savflow.importing.new_project import CORRECTED_BY_IMPORT, project_of
from savflow.importing.redacting import Redacted, redact
from savflow.importing.savant_file import CheckedFile, check_file
from savflow.operations.workspace import PathLike
from savflow.project.env_file import ignoring_export
from savflow.project.scaffold import create_project
from savflow.results import Imported
from savflow.savant.reading import FileProblem, load_savant_file


def import_file(path: PathLike, folder: PathLike) -> Imported:
    root = Path(folder)
    if (root / SETTINGS_FILE).exists():
        help = f"choose another folder, or merge the file into it: `savflow -C {root} import FILE`"
        raise failure("project-exists", f"`{root}` already contains a project", help)
    redacted = redact(load_savant_file(path), root)
    checked = check_file(redacted.file)
    project = project_of(checked)
    workflow = Compiler().compile(project.files)
    failing = {found.node for found in workflow.errors}
    # A project accepts some things that Savant does not, such as a date written as text.
    accepted = [
        problem
        for problem in checked.inner
        if problem.severity == "error"
        and problem.code != "unknown-step"
        and project.node_ids[problem.node.id if problem.node else ""] not in failing
    ]
    diagnostics = [*file_diagnostics(checked, (*accepted, *project.problems)), *workflow.diagnostics]
    summary, secrets = f"Import {Path(path).name}", redacted.to_store(project.files)
    with guarding_export(root, path, redacted) as ignored:
        kept = create_project(root, project.files, "import", summary, secrets)
    moved = redacted.moved(project.files)
    diagnostics += [*(each.warning(project.files) for each in moved), *ignored]
    return Imported(root, list(workflow.nodes), len(checked.compiled), diagnostics, kept, moved)


def guarding_export(
    root: Path, path: PathLike, redacted: Redacted
) -> AbstractContextManager[list[Diagnostic]]:
    """Moving the secrets to `.env` is of no use if the export itself is then committed."""
    return ignoring_export(root, Path(path)) if redacted.values else nullcontext([])


def file_diagnostics(checked: CheckedFile, others: Iterable[FileProblem]) -> list[Diagnostic]:
    outer = [
        problem._replace(severity="warning", help=CORRECTED_BY_IMPORT[problem.code])
        if problem.code in CORRECTED_BY_IMPORT
        else problem
        for problem in checked.outer
        if problem.code != "dead-end"
    ]
    return checked.file.diagnostics_for((*outer, *others))
