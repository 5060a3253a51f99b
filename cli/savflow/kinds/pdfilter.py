"""`kind: pdfilter`: a filter that Savant runs inside a database source."""

from savflow.kinds.filter import FilterKind
from savflow.steps.filter import PushdownFilter


class PushdownFilterKind(FilterKind):
    step_types = ("pdfilter",)
    step = PushdownFilter


KIND = PushdownFilterKind()
