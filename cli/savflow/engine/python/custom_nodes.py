"""Runs a Flowfile custom node."""

from collections.abc import Mapping

from savflow.engine.handlers import Job
from savflow.engine.python.programs import ProgramHandler
from savflow.engine.results import Result
from savflow.state.paths import confined
from savflow.steps.programs import ARTIFACTS, CustomNode

_SHARED_FOLDER = "target/shared"


class CustomHandler(ProgramHandler[CustomNode]):
    runner = "savflow.flowfile.runner"

    def run(self, step: CustomNode, job: Job) -> Mapping[str, Result]:
        artifacts = job.database.scratch(".pickle")
        details = {
            "class": step.name,
            "settings": step.settings,
            "branches": step.branches,
            "secrets": step.program.secrets,
            "inherited": [str(result.path) for result in job.inputs[step.tables :]],
            "artifacts": str(artifacts),
            "shared": str(job.database.scratch("") if job.dry_run else confined(job.root, _SHARED_FOLDER)),
        }
        outputs = {branch: step.outputs[name] for branch, name in step.branches.items()}
        results = self.execute(step, job, details, job.inputs[: step.tables], outputs)
        # Cached as rows are, so they are there even when this node does not run. Only a child opens them.
        return results | {ARTIFACTS: Result(artifacts, (), 0)}


HANDLER = CustomHandler()
