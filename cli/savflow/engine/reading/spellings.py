"""Works out how a column's values are written, for a draft to declare or an error to suggest."""

from __future__ import annotations

from collections.abc import Sequence

from savflow.engine.database import Database
from savflow.steps.dataset import Declared


def advice(column: Declared, examples: Sequence[str], database: Database) -> str:
    return "correct the file, or give the column `blanks` or `on_error: blank`"
