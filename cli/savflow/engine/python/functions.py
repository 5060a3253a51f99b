"""Runs a node that is a Python function."""

from collections.abc import Mapping

from savflow.engine.handlers import Job
from savflow.engine.python.programs import ProgramHandler
from savflow.engine.results import Result
from savflow.steps.base import MAIN
from savflow.steps.programs import PythonFunction


class PythonHandler(ProgramHandler[PythonFunction]):
    runner = "savflow.runtime.function"

    def run(self, step: PythonFunction, job: Job) -> Mapping[str, Result]:
        details = {"function": step.function, "references": step.references, "params": step.params}
        return self.execute(step, job, details, job.inputs, {MAIN: step.columns})


HANDLER = PythonHandler()
