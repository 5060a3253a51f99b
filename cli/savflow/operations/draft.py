"""`draft`."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from savflow.core import registry
from savflow.core.columns import OPEN
from savflow.core.diagnostics import Report, counted, did_you_mean, failure, listed, suggestion, with_article
from savflow.graph.expansion import DraftInput
from savflow.graph.ids import join_node_id, join_reference
from savflow.graph.model import NODE_ENDINGS, node_path, require_valid_name
from savflow.kinds import kind_named
from savflow.operations.workspace import PathLike, Workspace
from savflow.project.drafts import create_draft, drafted_nodes, list_drafts, require_undrafted
from savflow.project.editor_schemas import refresh_schemas
from savflow.project.templates import RawText, render_template
from savflow.results import Drafted
from savflow.state.paths import replaceable

OUTSIDE = "The file is outside the project, so `path` works only on this machine; keep it in `data/`."


def draft(
    workspace: Workspace,
    kind: str,
    name: str,
    inputs: Sequence[str],
    from_file: PathLike | None,
    sheet: str | None,
    python: bool,
    deps: Sequence[str],
    sql: bool,
    progress: Callable[[str], None] | None = None,
) -> Drafted:
    root, kind = workspace.root, known_kind(kind)
    _require_free(workspace, kind, name)
    _require_one_form(kind, python=python, sql=sql, from_file=from_file is not None, deps=bool(deps))
    sql = sql or (kind == "transform" and len(inputs) > 1 and not python)  # edits take one input
    draft_inputs, notes = _draft_inputs(workspace, kind, inputs, python or sql)
    ending, code = ".py" if python else ".yml", None
    if python:
        template, values = f"{kind}.py.tmpl", _python_values(kind, name, draft_inputs, deps)
    elif kind == "custom":
        template = "custom.yml"
        draft_inputs, notes = (draft_inputs, notes) if inputs else ([], [])  # it has examples to run on
        code, values = _custom(workspace, name, draft_inputs, from_file, notes)
    elif from_file is not None:
        template = f"{kind}_from.yml"
        values = _described(workspace, kind, name, Path(from_file), sheet, notes, progress)
    else:
        template = f"{kind}_sql.yml" if sql else f"{kind}.yml"
        values = kind_named(kind).draft(draft_inputs)
    content = render_template(root, template, values if python else values | {"name": name})
    waiting = set(drafted_nodes(root))
    reads_drafts = any(each.compiled and each.compiled.node.id in waiting for each in draft_inputs)
    path = root / create_draft(root, node_path(kind, name, ending), content.encode())
    try:
        companion = root / create_draft(root, node_path(kind, name, ".py"), code) if code else None
    except BaseException:
        replaceable(root, path.relative_to(root)).unlink()
        raise
    refresh_schemas(root)
    return Drafted(join_node_id(kind, name), path, content, notes, companion, reads_drafts)


def _require_free(workspace: Workspace, kind: str, name: str) -> None:
    node_id = join_node_id(kind, name)
    require_valid_name(kind, name)
    if any((workspace.root / node_path(kind, name, ending)).exists() for ending in NODE_ENDINGS):
        help = suggestion("change it with {command}, or choose another name", "edit", node_id)
        raise failure("duplicate-node", f"`{node_id}` already exists", help)
    require_undrafted(workspace.root, node_id)


def _draft_inputs(
    workspace: Workspace, kind: str, references: Sequence[str], is_code: bool
) -> tuple[list[DraftInput], list[str]]:
    wanted = kind_named(kind).draft_inputs
    takes_more = kind_named(kind).draft_takes_more or (is_code and wanted > 0)
    if len(references) > wanted and not takes_more:
        help = "a source takes `--from FILE`" if kind == "source" else "give fewer"
        message = f"{with_article(kind)} takes {counted(wanted, 'input')}, not {len(references)}"
        raise failure("invalid-value", message, help)
    if not references:
        placeholders = [DraftInput(join_node_id("source", "choose_one"), OPEN, None)] * wanted
        note = "Name its input; `--input NODE` would also have filled in real columns."
        return placeholders, [note] if wanted else []

    workflow = workspace.compile(
        workspace.files() | {draft.target: draft.content for draft in list_drafts(workspace.root)}
    )
    found = []
    for compiled, branch in map(workflow.find_branch, references):
        schema = compiled.outputs[branch].schema if branch in compiled.outputs else OPEN
        found.append(DraftInput(join_reference(compiled.node.id, branch), schema, compiled))
    missing = max(wanted - len(found), 0)
    note = f"It needs {wanted} inputs, so it reads `{found[-1].reference}` twice; repeat `--input`."
    return found + found[-1:] * missing, [note] if missing else []


def _custom(
    workspace: Workspace, name: str, inputs: Sequence[DraftInput], file: PathLike | None, notes: list[str]
) -> tuple[bytes, dict[str, object]]:
    """A custom node's Python file, copied unchanged, and the values for its YAML file."""
    from savflow.flowfile.drafting import adopted, scaffold_values

    if file is None:
        scaffold = {key: RawText(text) for key, text in scaffold_values(name, len(inputs)).items()}
        code = render_template(workspace.root, "custom.py.tmpl", scaffold).encode()
    else:
        code = (Path(file) if Path(file).exists() else workspace.root / file).read_bytes()
    return code, adopted(name, os.fspath(file or "custom.py.tmpl"), code, inputs, notes, ours=file is None)


def _described(
    workspace: Workspace,
    kind: str,
    name: str,
    file: Path,
    sheet: str | None,
    notes: list[str],
    progress: Callable[[str], None] | None,
) -> dict[str, object]:
    """The template's values. Only `notes` may quote the file's data."""
    from savflow.engine.reading.drafting import describing, guessing  # loads DuckDB

    if kind != "source":
        message = f"{with_article(kind)} is not drafted from a file"
        raise failure("invalid-value", message, "name its input with `--input NODE`")
    file = data_path(workspace.root, file)
    keys, found, _ = describing.describe(workspace.root, file.as_posix(), sheet, name, progress=progress)
    if columns := keys.pop("columns", None):
        keys |= {"other_columns": "stop", "columns": columns}
    if file.is_absolute():
        found.append(guessing.Note(OUTSIDE))
    notes += [f"{note.advice} {note.example}".rstrip() for note in found]
    comments = dict.fromkeys(" ".join(filter(str.isprintable, note.advice.split())) for note in found)
    return {"keys": keys, "notes": RawText("\n".join(comments))}


def data_path(root: Path, file: Path) -> Path:
    """A typed path as a source's `path`. Looks in the current folder first, then in the project's root."""
    is_here = (file.parent.is_dir() and any(file.parent.glob(file.name))) or file.exists()
    file = Path(os.path.abspath(file if is_here else root / file))
    inside = file.parent.resolve() / file.name
    return inside.relative_to(root) if inside.is_relative_to(root) else file


def _require_one_form(kind: str, *, python: bool, sql: bool, from_file: bool, deps: bool) -> None:
    if python + sql + from_file > 1:
        raise failure("invalid-value", "`--python`, `--sql` and `--from` exclude each other", "choose one")
    if deps and not python:
        raise failure("invalid-value", "only a Python draft takes `--deps`", "add `--python`")
    if python and kind not in registry.PYTHON_KINDS:
        help = f"these kinds can: {listed(registry.PYTHON_KINDS)}"
        raise failure("invalid-value", f"{with_article(kind)} cannot be drafted with `--python`", help)
    if sql and kind != "transform":
        raise failure("invalid-value", f"{with_article(kind)} cannot be written in SQL", "draft a transform")


def _python_values(
    kind: str, name: str, inputs: Sequence[DraftInput], deps: Sequence[str]
) -> dict[str, object]:
    from savflow.kinds.python import check_dependencies, python_draft

    report = Report()
    check_dependencies(deps, report)
    report.raise_errors()
    usual = ["pandas", "scikit-learn"] if kind == "model" else ["pandas"]
    return {key: RawText(text) for key, text in python_draft(name, inputs, deps or usual).items()}


def known_kind(word: str) -> str:
    kind, kinds = word.replace("-", "_").lower(), registry.kind_names()
    if kind not in kinds:
        hint = did_you_mean(kind, kinds) or f"the kinds are {listed(kinds, most=len(kinds))}"
        raise failure("unknown-kind", f"there is no kind `{word}`", hint)
    return kind
