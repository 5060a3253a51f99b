"""`test` and `diff --data`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from savflow.core.diagnostics import SavflowError, did_you_mean, failure, listed
from savflow.operations.base import PathLike
from savflow.operations.comparing import WorkflowComparison, compile_side
from savflow.operations.running import Running

if TYPE_CHECKING:
    from savflow.engine.comparing.data_diff import OutputDiff
    from savflow.engine.session import RunOptions
    from savflow.project.case_runs import CaseResult


class Testing(Running):
    def cases(self) -> list[str]:
        """The names of the test cases, which are the folders under `tests/`."""
        from savflow.project.cases import case_folders

        return [folder.name for folder in case_folders(self.root)]

    def test(
        self, cases: Sequence[str] | None = None, *, update: bool = False, options: RunOptions | None = None
    ) -> list[CaseResult]:
        """Runs the workflow on some cases' files, or all, and compares its rows with those expected.

        Writes nothing, except that `update` records the rows that differ. A failure is in the results.
        The project's `sources` and `params`, and the `as_of` in `options`, win over each case's own.
        """
        from savflow.project.cases import CASES_FOLDER

        if update and (self.sources or (options and options.as_of)):
            message = "`update` would record what the case cannot repeat"
            raise failure("invalid-value", message, "leave out `sources` and `as_of`, and change the case")
        if self.sources:
            self._require_sources(self.compile())
        known = self.cases()
        for name in cases or ():
            if name not in known:
                hint = did_you_mean(name, known) or f"the cases under `{CASES_FOLDER}/` are {listed(known)}"
                raise failure("unknown-case", f"there is no test case `{name}`", hint)
        names = known if cases is None else dict.fromkeys(cases)
        return [self._case_result(self.root / CASES_FOLDER / name, update, options) for name in names]

    def diff_data(
        self,
        comparison: WorkflowComparison,
        *,
        key: Sequence[str] = (),
        node: str | None = None,
        options: RunOptions | None = None,
    ) -> list[OutputDiff]:
        """Runs both sides of a `compare` on today's data, and compares the outputs that can differ.

        Rows are matched by the columns of `key` that an output has. `node` names any one node instead.
        """
        from savflow.engine.comparing.data_diff import compare_outputs, paths_by_side
        from savflow.engine.reading import files_at

        sides = comparison.old.workflow, comparison.new.workflow
        self._require_sources(*reversed(sides))
        paths = self._source_paths()
        for path in paths.values():
            files_at(self.root, path)
        today = self.compile(paths=paths)
        old, new = (
            compile_side(self, side.files, own) if own else side
            for side, own in zip(sides, paths_by_side(paths, sides, comparison.diff, today), strict=True)
        )
        with self.session(options, keep=True) as session:
            return compare_outputs(session, (old, new), comparison.diff, today, key, node)

    def diff_against(
        self,
        file: PathLike,
        *,
        key: Sequence[str] = (),
        node: str | None = None,
        options: RunOptions | None = None,
    ) -> OutputDiff:
        """Compares one output, as the old side, with a file that Savant wrote for it."""
        from savflow.engine.comparing.data_diff import compare_with_file

        with self.session(options, keep=True) as session:
            return compare_with_file(session, self._with_sources(), Path(file).expanduser(), key, node)

    def _case_result(self, case: Path, update: bool, options: RunOptions | None) -> CaseResult:
        from savflow.compiler.settings import Options
        from savflow.engine.session import RunOptions
        from savflow.project.case_runs import CaseResult, CaseRun
        from savflow.project.cases import read_settings, reading_step

        given, options = self._source_paths(), options or RunOptions()
        try:
            workflow = self.compile().require_valid()
            parameters, as_of = read_settings(case, workflow)
            # Given a path, a source in Python reads a file like any other, and not the system behind it.
            paths = {
                node: f"{node}.csv"
                for node, compiled in workflow.nodes.items()
                if compiled.node.kind == "source" and not reading_step(compiled)
            }
            chosen = Options(self.env, {**parameters, **self.params}, paths | given)
            workflow = self._compiler.compile(workflow.files, chosen).require_valid()
        except SavflowError as error:
            return CaseResult(case.name, False, (), error.diagnostics)
        with self.session(options._replace(as_of=options.as_of or as_of)) as session:
            return CaseRun(case, workflow, session, update, given).result()
