"""Any result as JSON text."""

from typing import Any

from savflow.core.decimals import exact_json
from savflow.core.diagnostics import Suggestion
from savflow.core.plain import plain
from savflow.render.diagnostics import with_options


def json_text(value: object, indent: int | None = 2) -> str:
    return exact_json(_completed(plain(value)), indent=indent)


def _completed(value: Any) -> Any:
    if isinstance(value, Suggestion):
        return with_options(value)
    if isinstance(value, dict):
        # There can be millions of rows, and they contain no suggested command.
        return {key: entry if key == "rows" else _completed(entry) for key, entry in value.items()}
    return list(map(_completed, value)) if isinstance(value, list) else value
