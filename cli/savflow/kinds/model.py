"""`model`: scikit-learn regression and classification, with no code to write."""

from collections.abc import Sequence

from savflow.core.columns import BINARY, BOOLEAN, NUMBER, NUMERIC, Column
from savflow.core.specs import ModelSpec
from savflow.graph.expansion import DraftInput, Expansion
from savflow.kinds.base import Kind, TemplateValues, unused_name
from savflow.steps.model import Model
from savflow.steps.programs import Program

_DEPENDENCIES = ("pandas", "pyarrow", "scikit-learn")
_MOST_DRAFTED_FEATURES = 8


class ModelKind(Kind[ModelSpec, None]):
    def expand(self, spec: ModelSpec, expansion: Expansion) -> None:
        step = Model(
            Program(expansion.node.file, "", _DEPENDENCIES, spec["timeout"]),
            spec["task"],
            spec["target"],
            tuple(spec["features"]),
            spec["algorithm"],
            spec["options"],
            spec["holdout"],
            spec["seed"],
            {name: limit for name, limit in spec["thresholds"].items() if isinstance(limit, int | float)},
            spec["prediction"],
        )
        expansion.add(step, expansion.input(spec["input"]))

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        [source] = inputs
        usable = [column for column in source.schema if column.type != BINARY]
        targets = [column for column in usable if column.type in (BOOLEAN, *NUMERIC)] or usable
        target = targets[-1] if targets else Column("Target", NUMBER)
        others = sorted(
            (column for column in usable if column != target), key=lambda it: it.type not in NUMERIC
        )
        is_number = target.type in NUMERIC
        return {
            "input": source.reference,
            "task": "regression" if is_number else "classification",
            "target": target.name,
            "features": [column.name for column in others[:_MOST_DRAFTED_FEATURES]] or ["Feature"],
            "thresholds": {"r2": 0.5} if is_number else {"accuracy": 0.8},
            "prediction": unused_name("Prediction", source.schema),
        }


KIND = ModelKind()
