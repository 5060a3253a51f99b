"""`kind: pdfilter`: a filter that Savant runs inside a database source."""

from __future__ import annotations

from savflow.kinds.filter import FilterKind
from savflow.steps.filter import PushdownFilter


class PushdownFilterKind(FilterKind):
    step_types = ("pdfilter",)
    step = PushdownFilter


KIND = PushdownFilterKind()
