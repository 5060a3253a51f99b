"""`init` and `draft`."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from savflow.core import registry
from savflow.core.columns import OPEN
from savflow.core.diagnostics import counted, did_you_mean, failure, listed
from savflow.core.registry import Json
from savflow.graph.model import node_path
from savflow.operations.base import ProjectBase

if TYPE_CHECKING:
    from savflow.kinds.base import DraftInput


class Drafted(NamedTuple):
    node: str
    path: Path
    content: str
    notes: list[str]  # what to review before applying it


class Drafting(ProjectBase):
    @classmethod
    def init(cls, path: str | os.PathLike[str] = ".", template: str = "sales") -> Self:
        """Starts a project from a template, in git. Overwrites nothing."""
        from savflow.project.scaffold import create_project, template_files

        create_project(Path(path), template_files(template, Path(path)))
        return cls(path)

    def draft(
        self,
        kind: str,
        name: str,
        *,
        inputs: Sequence[str] = (),
        from_file: str | os.PathLike[str] | None = None,
        sheet: str | None = None,
    ) -> Drafted:
        """Writes a commented draft, filled in from its inputs' columns or from a file. Never overwrites."""
        from savflow.kinds import kind_named
        from savflow.project.drafts import create_draft
        from savflow.project.templates import render_template

        kind = _known_kind(kind)
        self._require_free(kind, name)
        draft_inputs, notes = self._draft_inputs(kind, inputs)
        if from_file is not None:
            template, values = f"{kind}_from.yml", self._described(kind, Path(from_file), sheet, notes)
        else:
            template, values = f"{kind}.yml", kind_named(kind).draft(draft_inputs)
        content = render_template(self.root, template, values | {"name": name})
        path = create_draft(self.root, node_path(kind, name), content.encode())
        return Drafted(f"{kind}.{name}", self.root / path, content, notes)

    def _require_free(self, kind: str, name: str) -> None:
        rule = registry.kind_schema(kind)["properties"]["name"]
        if not re.fullmatch(rule["pattern"], name):
            raise failure("invalid-value", f"a node cannot be named `{name}`", rule["patternErrorMessage"])
        if any((self.root / node_path(kind, name, ending)).exists() for ending in (".yml", ".yaml", ".py")):
            help = f"change it with `savflow edit {kind}.{name}`, or choose another name"
            raise failure("duplicate-node", f"`{kind}.{name}` already exists", help)

    def _draft_inputs(self, kind: str, references: Sequence[str]) -> tuple[list[DraftInput], list[str]]:
        from savflow.kinds import kind_named
        from savflow.kinds.base import DraftInput
        from savflow.project.drafts import list_drafts

        wanted, takes_more = kind_named(kind).draft_inputs, "inputs" in kind_named(kind).reference_keys
        if len(references) > wanted and not takes_more:
            help = "a source takes `--from FILE`" if kind == "source" else "give fewer"
            raise failure(
                "invalid-value", f"a {kind} takes {counted(wanted, 'input')}, not {len(references)}", help
            )
        if not references:
            stand_ins = [DraftInput("source.choose_one", OPEN, None)] * wanted
            return stand_ins, [
                "Name its input; `--input NODE` would also have filled in real columns."
            ] if wanted else []

        workflow = self.compile(
            self.files() | {draft.target: draft.content for draft in list_drafts(self.root)}
        )
        found = []
        for compiled, branch in map(workflow.find_branch, references):
            schema = compiled.outputs[branch].schema if branch in compiled.outputs else OPEN
            found.append(DraftInput(f"{compiled.node.id}.{branch}".rstrip("."), schema, compiled))
        missing = max(wanted - len(found), 0)
        note = f"A {kind} has {wanted} inputs, so the draft reads `{found[-1].reference}` twice; repeat `--input` to name both."
        return found + found[-1:] * missing, [note] if missing else []

    def _described(self, kind: str, file: Path, sheet: str | None, notes: list[str]) -> Json:
        from savflow.engine.reading.describing import describe
        from savflow.project.templates import Verbatim

        if kind != "source":
            raise failure(
                "invalid-value", f"a {kind} is not drafted from a file", "name its input with `--input NODE`"
            )
        # As typed at a prompt, or else as written in a node: from the project's root.
        file = Path(
            os.path.abspath(
                file
                if (file.parent.is_dir() and any(file.parent.glob(file.name))) or file.exists()
                else self.root / file
            )
        )
        inside = file.parent.resolve() / file.name
        file = inside.relative_to(self.root) if inside.is_relative_to(self.root) else file
        description = describe(self.root, file.as_posix(), sheet)
        notes += description.notes
        if file.is_absolute():
            notes.append(
                "The file is outside the project, so `path` holds only on this machine; `data/` is the usual place."
            )
        comments = "\n".join(" ".join(filter(str.isprintable, note.split())) for note in notes)
        return {"keys": description.keys, "notes": Verbatim(comments)}


def _known_kind(word: str) -> str:
    kind, kinds = word.replace("-", "_").lower(), registry.kind_names()
    if kind not in kinds:
        hint = did_you_mean(kind, kinds) or f"the kinds are {listed(kinds, most=len(kinds))}"
        raise failure("unknown-kind", f"there is no kind `{word}`", hint)
    return kind
