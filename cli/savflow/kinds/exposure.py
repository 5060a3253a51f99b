"""`kind: exposure`: who or what uses the workflow's results. One of the type `file` is a destination."""

from collections.abc import Sequence

from savflow.core.positions import KEY
from savflow.core.specs import DestinationSpec, ExposureSpec
from savflow.graph.expansion import DraftInput, Expansion
from savflow.kinds.base import Kind, TemplateValues
from savflow.kinds.destination import default_destination, deliver
from savflow.kinds.support.validation import cannot_build

_FILE_KEYS = ("file", "tab", "sort", "decimals", "escape_formulas")


class ExposureKind(Kind[ExposureSpec, None]):
    reference_keys = ("depends_on",)
    draft_takes_more = True
    on_demand = True

    def reads_rows(self, spec: ExposureSpec) -> bool:
        return spec.get("type") == "file"

    def expand(self, spec: ExposureSpec, expansion: Expansion) -> None:
        report = expansion.report
        if spec["type"] == "file":
            first, *others = spec["depends_on"]
            if others:
                help = "combine them in a stack or blend, or give each an exposure of its own"
                report.error("invalid-value", "a file holds the rows of one node", ("depends_on", 1), help)
            if not cannot_build(expansion):
                deliver(expansion.input(first), _as_destination(spec), expansion)
            return
        for key in (key for key in _FILE_KEYS if spec.get(key)):
            message = f"`{key}` has no effect, since only an exposure of the type `file` writes anything"
            report.error("invalid-value", message, (key, KEY), "remove it, or set `type: file`")
        if not spec.get("owner"):
            help = "add `owner`, so that `diff` can say whom to tell of a change"
            report.error("missing-key", f"the {spec['type']} has no `owner`", ("type",), help)

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        return {"depends_on": [source.reference for source in inputs]}


def _as_destination(spec: ExposureSpec) -> DestinationSpec:
    destination = default_destination(spec["name"]) | {"sort": spec["sort"], "decimals": spec["decimals"]}
    for key in ("file", "tab"):
        if key in spec:
            destination[key] = spec[key]
    if "escape_formulas" in spec:
        destination["escape_formulas"] = spec["escape_formulas"]
    return destination


KIND = ExposureKind()
