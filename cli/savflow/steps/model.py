"""A scikit-learn model: fitted on some rows, scored on the others, and applied to all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from savflow.core import markdown
from savflow.core.columns import BINARY, FRACTIONAL, NUMBER, NUMERIC, STRING, UNKNOWN, Column, Schema
from savflow.core.diagnostics import Report, listed
from savflow.core.positions import KEY
from savflow.core.registry import Json
from savflow.steps.base import MAIN, Checked, Origins
from savflow.steps.programs import ProgramStep

SCORES = "scores"
SCORE_COLUMNS = (Column("Metric", STRING), Column("Value", NUMBER))
METRICS = {"regression": ("r2", "mae", "rmse"), "classification": ("accuracy", "precision", "recall", "f1")}
ERRORS = ("mae", "rmse")  # of these, less is better


@dataclass
class Model(ProgramStep):
    type = "model"

    task: str
    target: str
    features: tuple[str, ...]
    algorithm: str
    options: Json
    holdout: float
    seed: int
    thresholds: Mapping[str, float]
    prediction: str

    def check(self, inputs: Sequence[Schema], report: Report) -> Checked:
        [schema] = inputs
        target = report.column(schema, self.target, ("target",))
        if self.task == "regression" and target.type not in (*NUMERIC, UNKNOWN):
            message = f"`{target.name}` is {target.type}, but a regression predicts a number"
            report.error("type-mismatch", message, ("target",), "use `task: classification`, or convert it")
        elif self.task == "classification" and target.type in (*FRACTIONAL, BINARY):
            help = "use `task: regression`, or convert it to an integer or to text"
            message = f"`{target.name}` is {target.type}, which does not serve as a label"
            report.error("type-mismatch", message, ("target",), help)

        features: dict[str, None] = {}
        for number, name in enumerate(self.features):
            at = ("features", number)
            column = report.column(schema, name, at)
            if column.name == target.name:
                message = f"`{name}` is the target, so the model would only copy it"
                report.error("invalid-value", message, at, "take it out of `features`", subject=name)
            elif column.type == BINARY:
                report.error(
                    "type-mismatch", f"`{name}` is binary", at, "take it out of `features`", subject=name
                )
            features[column.name] = None
        for metric in self.thresholds:
            if metric not in METRICS[self.task]:
                help = f"use {listed(METRICS[self.task])}"
                message = f"a {self.task} has no score `{metric}`"
                report.error("invalid-value", message, ("thresholds", metric, KEY), help)
        for column in (added := self.added(target)):
            if schema.find(column.name):
                message = f"the model adds `{column.name}`, but its input already has such a column"
                report.error(
                    "column-exists", message, ("prediction",), "choose another name with `prediction`"
                )
                break
        outputs = {MAIN: schema.with_columns([*schema, *added]), SCORES: Schema(SCORE_COLUMNS)}
        return Checked(replace(self, target=target.name, features=tuple(features)), outputs)

    def added(self, target: Column) -> list[Column]:
        split = Column(f"{self.prediction} Split", STRING)
        if self.task == "regression":
            return [Column(self.prediction, NUMBER), split]
        return [
            Column(self.prediction, target.type),
            Column(f"{self.prediction} Confidence", NUMBER),
            split,
        ]

    def origins(self, inputs: Sequence[Schema], branch: str) -> Origins:
        made = SCORE_COLUMNS if branch == SCORES else self.added(Column(self.target, UNKNOWN))
        return {column.name: [(0, name) for name in (self.target, *self.features)] for column in made}

    def readout(self) -> str:
        features = ", ".join(map(markdown.code, self.features))
        algorithm = self.algorithm.replace("_", " ")
        return f"Predicts {markdown.code(self.target)} from {features}, by {algorithm} {self.task}."
