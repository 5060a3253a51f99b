"""`build`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from savflow.core.diagnostics import Diagnostic, SavflowError, failure, suggestion
from savflow.core.files import replacing
from savflow.core.secrets import ENV_FILE, OWNER_ONLY, missing_secret, names_in
from savflow.graph.model import SETTINGS_FILE, Workflow
from savflow.operations.base import ProjectBase
from savflow.project.folder import defines_workflow
from savflow.state.kept_copies import keep_copy
from savflow.state.paths import confined, replaceable, shown_name
from savflow.state.secrets import read_secrets, secret_mark

if TYPE_CHECKING:
    from savflow.savant.review import UnenforcedRule
    from savflow.savant.writer import BuiltWorkflow, Writer


class BuildResult(NamedTuple):
    ok: bool
    path: Path | None  # None when nothing was written
    local: Sequence[str]  # the nodes that Savant does not compute
    diagnostics: tuple[Diagnostic, ...]
    node_count: int = 0  # as Savant will count them
    instructions: Path | None = None
    tag: str | None = None
    unbound: Sequence[str] = ()
    uploads: Sequence[tuple[str, Path]] = ()  # each local node that feeds Savant, and its dataset
    unenforced: Sequence[UnenforcedRule] = ()
    laid_out_afresh: bool = False  # the positions in canvas.json left no room
    secrets: Sequence[str] = ()  # the names of those whose values the file holds
    backup: Path | None = None  # a copy of the file that `out` replaced


class Building(ProjectBase):
    def build(
        self,
        out: str | os.PathLike[str] | None = None,
        *,
        strict: bool = False,
        snapshot: bool = True,
        workflow: Workflow | None = None,
    ) -> BuildResult:
        """Writes the workflow file and IMPORT.md, or neither: mistakes are in the result, not raised.

        `strict` counts warnings as mistakes. `workflow` is the project, if it is already compiled.
        """
        from savflow.savant import review
        from savflow.savant.instructions import import_instructions

        workflow = workflow or self.compile()
        path = self._in_target("workflow.json") if out is None else self._usable(Path(out), workflow)
        if workflow.errors:
            return BuildResult(False, None, (), workflow.diagnostics)
        try:
            built = self._writer.build(workflow)
            content = built.content
            if secrets := self._secrets(names_in([content]), workflow, path):
                from savflow.savant.secrets import with_secrets

                content = built._replace(document=with_secrets(built.document, secrets)).content
        except SavflowError as error:
            return BuildResult(False, None, (), (*workflow.diagnostics, *error.diagnostics))
        diagnostics = tuple(dict.fromkeys((*workflow.diagnostics, *build_warnings(workflow, built))))
        scope = built.drawing.scope
        result = BuildResult(
            False,
            None,
            scope.local,
            diagnostics,
            len(built.document["nodes"]),
            tag=built.tag,
            unbound=list(dict.fromkeys(step.node for step in scope.steps if review.missing_binding(step))),
            uploads=[(upload.node, self.target / upload.path) for upload in scope.uploads],
            unenforced=review.unenforced_rules(workflow),
            laid_out_afresh=built.layout.afresh,
            secrets=list(secrets),
        )
        if strict and diagnostics:
            return result
        instructions = self._in_target("IMPORT.md")
        backup = keep_copy(self.root, path, content)
        mode = OWNER_ONLY if secrets else None
        # The workflow file takes its place last: by then its tag can be traced to a snapshot.
        with replacing(path, mode) as new_workflow, replacing(instructions) as new_instructions:
            new_workflow.write_bytes(content)
            new_instructions.write_bytes(
                import_instructions(workflow, built, result.unenforced, path.name, result.secrets).encode()
            )
            if snapshot:
                self._remember_build(workflow, built.tag, secrets)
        return result._replace(ok=True, path=path, instructions=instructions, backup=backup)

    def _in_target(self, name: str) -> Path:
        return replaceable(self.root, self.target.relative_to(self.root) / name)

    def _secrets(self, names: Sequence[str], workflow: Workflow, path: Path) -> dict[str, str]:
        """Their values, if all have one and git will not pick them up from `path`."""
        if not names:
            return {}
        from savflow.project.env_file import git_would_add

        values = read_secrets(self.root)
        if missing := [missing_secret(name, workflow.files) for name in names if name not in values]:
            confined(self.root, ENV_FILE)  # a link is not read, which would be the real cause
            raise SavflowError(*missing)
        if git_would_add(path):
            message = f"the workflow holds secrets, and git does not ignore `{shown_name(path, self.root)}`"
            help = "add it to `.gitignore` (after `git rm --cached`, if it is tracked), or write it elsewhere"
            raise failure("tracked-secret", message, help)
        return {name: values[name] for name in names}

    def _remember_build(self, workflow: Workflow, tag: str, secrets: Mapping[str, str]) -> None:
        from savflow.project.editors import refresh_schemas
        from savflow.state.snapshots import Snapshots

        details = {"tag": tag, "params": self.params}
        if secrets:  # so that a merge can tell a value that we built from one that was set on the canvas
            details["secrets"] = {name: secret_mark(name, value) for name, value in secrets.items()}
        Snapshots(self.root).take(workflow.files, "build", self.env, details=details)
        self._store_compiler()
        refresh_schemas(self.root)

    @cached_property
    def _writer(self) -> Writer:
        from savflow.savant.writer import Writer

        return Writer()

    def _usable(self, out: Path, workflow: Workflow) -> Path:
        """Where `--out` points, unless writing there would cost the project a file."""
        from savflow.engine.outputs.inputs import ProjectInputs

        path = out.resolve()
        if path.is_dir() or (path.is_file() and path.suffix.lower() != ".json"):
            raise failure(
                "invalid-value", f"`{out}` is already there, and is no JSON file", "name a `.json` file"
            )
        if path.is_relative_to(self.root) and defines_workflow(path.relative_to(self.root).as_posix()):
            message = f"`{out}` is among the files that define the workflow"
            raise failure("invalid-value", message, "write it somewhere else, such as under `target/`")
        if reader := ProjectInputs(workflow, self.root).reader_of(path):
            message = f"`{reader}` reads `{out}`, so the workflow was not written over it"
            raise failure("invalid-value", message, "write it somewhere else, such as under `target/`")
        return path


def build_warnings(workflow: Workflow, built: BuiltWorkflow) -> Iterator[Diagnostic]:
    from savflow.savant import review

    scope = built.drawing.scope
    for compiled, finding in (
        *review.unbound(workflow, scope=scope),
        *review.dead_ends(workflow, scope=scope),
        *review.refused_text(workflow, built.drawing),
    ):
        # These are about a node as a whole, so reading its file again for a line would add nothing.
        node = compiled.node
        yield Diagnostic(
            "warning", finding.code, finding.message, finding.help, node.id, node.title, node.file, 1, 1
        )
    for finding in review.refused_settings(workflow):
        yield Diagnostic(
            "warning", finding.code, finding.message, finding.help, "workflow", file=SETTINGS_FILE
        )
    if not scope.steps:
        message, help = (
            "the workflow has no step for Savant",
            suggestion("start with {command}", "draft", "source", "NAME", "--from", "FILE"),
        )
        yield Diagnostic("warning", "dead-end", message, help, "workflow", file=SETTINGS_FILE)
