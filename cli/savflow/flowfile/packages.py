"""The packages that a custom node runs with."""

import re
from collections.abc import Sequence

from savflow.core.python_source import PythonSource

_POLARS = "polars>=1.39,<1.44,!=1.43.0,!=1.43.1"  # as Flowfile pins it
_BASE = ("cloudpickle", "numpy", "pandas", "pyarrow", "pydantic>=2,<3")
# A node may count on these without listing them, since Flowfile or its kernel images have them.
_PREINSTALLED = {
    **{name: name for name in ("deltalake", "duckdb", "fastexcel", "httpx", "joblib", "lightgbm")},
    **{name: name for name in ("openpyxl", "requests", "scipy", "statsmodels", "xgboost")},
    "polars_ds": "polars-ds",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}


def packages_for(source: PythonSource, listed: Sequence[str]) -> tuple[str, ...]:
    imported = (name.partition(".")[0] for name, _, _ in source.imports())
    own_polars = any(re.match(r"(?i)polars\s*[<>=~!@]", each) for each in listed)
    implied = (_PREINSTALLED[name] for name in imported if name in _PREINSTALLED)
    return tuple(dict.fromkeys((*_BASE, *([] if own_polars else [_POLARS]), *implied, *listed)))
