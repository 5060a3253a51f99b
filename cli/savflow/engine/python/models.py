"""Runs a model, and checks its scores against its thresholds."""

from collections.abc import Iterator, Mapping

from savflow.compiler.loop import place
from savflow.core.columns import STRING, UNKNOWN, Schema
from savflow.core.diagnostics import Finding, Report, SavflowError
from savflow.engine.handlers import Job, Skipped
from savflow.engine.python.programs import ProgramHandler
from savflow.engine.reports import scores_text
from savflow.engine.results import Result
from savflow.steps.model import ERRORS, Model


class ModelHandler(ProgramHandler[Model]):
    runner = "savflow.runtime.model"

    def run(self, step: Model, job: Job) -> Mapping[str, Result]:
        stored = (it._replace(type=STRING) if it.type == UNKNOWN else it for it in job.inputs[0].columns)
        _, schemas = step.check([Schema(stored)], Report())
        details = {key: value for key, value in vars(step).items() if key != "program"}
        outputs = {branch: schema.columns for branch, schema in schemas.items()}
        try:
            results = self.execute(step, job, details, job.inputs, outputs)
        except SavflowError as error:
            # In a dry run, that may be only because the rows are a sample.
            if job.dry_run and error.diagnostics[0].code == "too-few-rows":
                raise Skipped(*error.diagnostics) from None
            raise
        missed = list(_missed(step.thresholds, job.scores))
        if missed and not job.dry_run:
            raise SavflowError(*(place(job.node.node, finding, job.workflow.files) for finding in missed))
        for finding in missed:
            job.report.warning(
                finding.code, f"{finding.message}; a run fails if it does too", help=finding.help
            )
        return results


def _missed(thresholds: Mapping[str, float], scores: Mapping[str, float]) -> Iterator[Finding]:
    for metric, bound in thresholds.items():
        score = scores.get(metric)
        if score is None:
            message = f"too few rows are held out to compute `{metric}`, so the model misses its threshold"
        elif score > bound if metric in ERRORS else score < bound:
            side = "most" if metric in ERRORS else "least"
            message = (
                f"the model misses its threshold: `{metric}` is {score:.6g}, and must be at {side} {bound:g}"
            )
        else:
            continue
        help = f"try other `features` or another `algorithm`; {scores_text(scores)}"
        yield Finding("error", "threshold-missed", message, help, ("thresholds", metric))


HANDLER = ModelHandler()
