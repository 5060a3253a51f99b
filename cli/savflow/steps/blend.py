"""Blend: joins two inputs, and can hand on the rows of either that found no match."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from savflow.core.columns import Column, DataType, Schema, field_id, name_key
from savflow.core.diagnostics import Report, did_you_mean
from savflow.core.registry import Json
from savflow.steps.base import MAIN, Checked, Origins, Step
from savflow.steps.naming import right_names

if TYPE_CHECKING:
    from savflow.steps.config import Config
    from savflow.steps.query import Query, Table

LEFT_UNMATCHED, RIGHT_UNMATCHED = "left_unmatched", "right_unmatched"
MATCHED, LEFT_ONLY, RIGHT_ONLY = "T1_N_T2", "T1", "T2"
REGIONS = {
    "inner": (MATCHED,),
    "left": (MATCHED, LEFT_ONLY),
    "right": (MATCHED, RIGHT_ONLY),
    "full": (MATCHED, LEFT_ONLY, RIGHT_ONLY),
    "left_only": (LEFT_ONLY,),
    "right_only": (RIGHT_ONLY,),
    "unmatched": (LEFT_ONLY, RIGHT_ONLY),
}
_KEPT = {
    "inner": "Only matched rows are kept",
    "left": "Every left row is kept",
    "right": "Every right row is kept",
    "full": "Every row of both sides is kept",
    "left_only": "Only left rows with no match are kept",
    "right_only": "Only right rows with no match are kept",
    "unmatched": "Only rows with no match are kept",
}
# Each operator with Savant's name for it, and its readout.
_OPERATORS = {
    "=": ("eq", "equals"),
    "!=": ("ne", "differs from"),
    ">": ("gt", "is above"),
    ">=": ("ge", "is at least"),
    "<": ("lt", "is below"),
    "<=": ("le", "is at most"),
    "contains": ("contains", "contains"),
    "is_part_of": ("is_part_of", "is part of"),
}
_BY_SAVANT_NAME = {name: op for op, (name, _) in _OPERATORS.items()}


class Match(NamedTuple):
    """One condition of a join: `Match("Order ID", "Order ID")`."""

    left: str
    right: str
    op: str = "="
    type: DataType = "unknown"  # of both columns, once checked
    labels_differ: bool = False  # in the workflow file that it was read from


@dataclass
class Blend(Step):
    type = "blend"
    inlets = 2
    branch_flags: ClassVar = {LEFT_UNMATCHED: "useLeftUnmatch", RIGHT_UNMATCHED: "useRightUnmatch"}

    on: tuple[Match, ...]
    join: str = "inner"  # a key of `REGIONS`
    joiner: str = "and"

    def check(self, inputs: Sequence[Schema], report: Report) -> Checked:
        left, right = inputs
        on = tuple(_check_match(match, left, right, report) for match in self.on)
        checked = Blend(on, self.join, self.joiner)
        renamed = checked.right_columns(left, right).items()
        main = Schema(
            [*left, *(Column(name, column.type) for name, column in renamed)],
            left.open or right.open,
            left.broken or right.broken,
            left.unrounded
            | {name_key(name) for name, old in renamed if name_key(old.name) in right.unrounded},
        )
        return Checked(checked, {MAIN: main, LEFT_UNMATCHED: left, RIGHT_UNMATCHED: right})

    def right_columns(self, left: Schema, right: Schema) -> dict[str, Column]:
        """The right side's columns in the main output, by their names there."""
        repeated: set[str] = set()
        if self.join == "inner":
            repeated = {
                name_key(match.right)
                for match in self.on
                if left.find(match.right) or name_key(match.left) == name_key(match.right)
            }
        kept = [column for column in right if name_key(column.name) not in repeated]
        return dict(zip(right_names(left.names, [column.name for column in kept]), kept, strict=True))

    def config(self) -> Json:
        return {
            "on": [_match_config(match) for match in self.on],
            "joiner": self.joiner,
            "regions": list(REGIONS[self.join]),
            "useLeftUnmatch": False,
            "useRightUnmatch": False,
        }

    @classmethod
    def from_config(cls, config: Config) -> Self:
        on = tuple(_match_from_config(entry) for entry in config.children("on", required=True))
        joiner = config.choice("joiner", ("and", "or"), config.choice("joinOperator", ("and", "or"), "and"))
        return cls(on, _join_from_config(config), joiner)

    def readout(self) -> str:
        conditions = f" {self.joiner} ".join(
            f"left `{match.left}` {_OPERATORS[match.op][1]} right `{match.right}`" for match in self.on
        )
        repeats = " A row that matches several is repeated." if MATCHED in REGIONS[self.join] else ""
        return f"Matches rows where {conditions}. {_KEPT[self.join]}. Null keys never match.{repeats}"

    def origins(self, inputs: Sequence[Schema], branch: str) -> Origins:
        left, right = inputs
        if branch == RIGHT_UNMATCHED:
            return {name: [(1, name)] for name in right.names}
        origins = {name: [(0, name)] for name in left.names}
        if branch == MAIN:
            origins |= {name: [(1, column.name)] for name, column in self.right_columns(left, right).items()}
        return origins

    def sql(self, query: Query, inputs: Sequence[Table], branch: str) -> Table:
        from savflow.steps.blend_sql import Joining

        return Joining(query, self, *inputs).rows(branch)


def _check_match(match: Match, left: Schema, right: Schema, report: Report) -> Match:
    one = report.column(left, match.left, of="the left input")
    other = report.column(right, match.right, of="the right input")
    types = {one.type, other.type} - {"unknown"}
    takes_text = match.op in ("contains", "is_part_of")
    sides = (
        f"`{one.name}` is of type {one.type} on the left and `{other.name}` of type {other.type} on the right"
    )
    if "binary" in types or (takes_text and types - {"string"}):
        help = "retype both to string in a transform first"
        report.error("join-key-types", f"{sides}, which `{match.op}` cannot compare", match.left, help)
    elif len(types) > 1:
        help = "retype one of them in a transform first, so that both have one type"
        report.error("join-key-types", f"{sides}, so Savant would match no rows", match.right, help)
    elif match.labels_differ:
        message = f"`{one.name}` and `{other.name}` are labelled with different types, which Savant refuses"
        report.error("join-key-types", message, help="give both keys one type")
    return Match(one.name, other.name, match.op, other.type if one.type == "unknown" else one.type)


def _match_config(match: Match) -> Json:
    data_type = "string" if match.type == "unknown" else match.type
    return {
        "op": _OPERATORS[match.op][0],
        "lhs": match.left,
        "rhs": match.right,
        "lhsMetadata": {"id": field_id(match.left), "name": match.left, "dataType": data_type},
        "rhsMetadata": {"id": field_id(match.right), "name": match.right, "dataType": data_type},
    }


def _match_from_config(config: Config) -> Match:
    names, labels = [], set()
    for side in ("lhs", "rhs"):
        key, metadata = config.text(side), config.child(f"{side}Metadata")
        name = metadata.text("name", "")
        if name and key != name and key == metadata.values.get("id"):
            config.refuse(side, f"is the id `{key}`, which fails the run", f"use the column's name, `{name}`")
            key = name
        names.append(key)
        labels.add(metadata.text("dataType", ""))
    op = _BY_SAVANT_NAME[config.choice("op", _BY_SAVANT_NAME, "eq")]
    return Match(names[0], names[1], op, labels_differ=len(labels - {""}) > 1)


def _join_from_config(config: Config) -> str:
    regions = set(config.names("regions"))
    if not regions:
        message = "`config.regions` does not say which rows to keep; an inner join is assumed"
        config.report.warning("invalid-config", message, help=f'set it to ["{MATCHED}"]')
    for region in sorted(regions.difference(REGIONS["full"])):
        hint = did_you_mean(region, REGIONS["full"])
        if region == "T1_U_T2":
            hint = f'for a full join, write ["{MATCHED}", "{LEFT_ONLY}", "{RIGHT_ONLY}"]'
            regions.update(REGIONS["full"])
        config.refuse("regions", f"holds `{region}`, which fails the run", hint)
        regions.remove(region)
    return next((join for join, wanted in REGIONS.items() if regions == set(wanted)), "inner")
