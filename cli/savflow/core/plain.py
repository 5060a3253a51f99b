"""Results as plain JSON values, for `--format json`, manifests and agents."""

import math
from collections.abc import Mapping
from datetime import date
from pathlib import PurePath
from typing import Any

from savflow.core.columns import Schema


def plain(value: Any) -> Any:
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple | Schema):
        return [plain(entry) for entry in value]
    if isinstance(value, date | PurePath) or (isinstance(value, float) and not math.isfinite(value)):
        return str(value)
    return value
