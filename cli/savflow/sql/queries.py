"""Reads a whole query into relations."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from savflow.core.yaml_write import inline
from savflow.graph.model import Stream
from savflow.sql.outputs import limit_rows, modifier, output_at, sort_keys
from savflow.sql.relations import GroupBy, Relation, Scan, is_single
from savflow.sql.scopes import OuterContext, WithQuery
from savflow.sql.selects import Select
from savflow.sql.set_operations import combined
from savflow.sql.sheet import OrderTerm, RelationBuilder
from savflow.sql.syntax import CannotLower, Syntax, place, whole_number
from savflow.sql.tables import with_names
from savflow.sql.text import QueryText
from savflow.sql.values import Value


class UnknownName(NamedTuple):
    """A name that is no column. It is a mistake unless DuckDB knows another meaning for it."""

    message: str
    node: Syntax
    help: str


class Reader:
    def __init__(self, text: QueryText, tree: Syntax, inputs: Mapping[str, Stream]) -> None:
        self.text, self._tree, self._inputs = text, tree, inputs
        self.suspects: dict[int, UnknownName] = {}

    def read(self) -> Relation:
        rows = with_names(self.query(self._tree, OuterContext()), [])
        if rows.outer:
            raise CannotLower("a column that is neither grouped nor aggregated")
        return rows

    def query(self, node: Syntax, around: OuterContext) -> Relation:
        for entry in node["cte_map"]["map"]:
            definitions = {**around.definitions, entry["key"].lower(): WithQuery(entry["value"], around)}
            around = around._replace(definitions=definitions)
        if node["type"] == "SELECT_NODE":
            return Select(self, node, around).read()
        if node["type"] != "SET_OPERATION_NODE":
            raise CannotLower("a recursive query", node)
        sides = [self.query(side, around) for side in node["children"]]
        return self._sorted(node, combined(node["setop_type"], sides, node["setop_all"]))

    def defined(self, definition: WithQuery) -> Relation:
        if definition.rows is None:
            rows = self.query(definition.node["query_node"], definition.around)
            definition.rows = with_names(rows, definition.node["aliases"])
        return definition.rows

    def scan(self, reference: str) -> Relation:
        return Scan((), self._inputs[reference], " ".join(reference.split(".")[1:]).replace("_", " "))

    def one_row(self) -> Relation:
        """Savant makes no rows from nothing, but a summary of any input has exactly one."""
        if not self._inputs:
            raise CannotLower("a query that reads no input")
        return GroupBy((self.scan(next(iter(self._inputs))),), ())

    def suspect(self, message: str, node: Syntax, help: str) -> None:
        self.suspects[id(node)] = UnknownName(message, node, help)

    def note_limit(self, node: Syntax, rows: Relation) -> None:
        keeps_some = whole_number(modifier(node, "LIMIT")["limit"]) != 0
        if (
            node is self._tree
            and not modifier(node, "ORDER")
            and keeps_some
            and not is_single(rows, or_empty=True)
        ):
            message = "with no ORDER BY, Savant may keep other rows on each run"
            help = "order by the columns that decide which rows come first"
            self.text.warning("unsorted-pick", message, place(modifier(node, "LIMIT")), help)

    def note_order(
        self, node: Syntax, names: Sequence[str], values: Sequence[Value], keys: Sequence[OrderTerm]
    ) -> None:
        if node is not self._tree or not keys:
            return
        help = "remove it, and give the destination a `sort`"
        if all(key.value in values for key in keys):
            columns = [(names[values.index(key.value)], key.descending) for key in keys]
            sort = [{name: "desc"} if descending else name for name, descending in columns]
            help = f"remove it, and give the destination `sort: {inline(sort)}`"
        message = "Savant keeps no order between steps, so this ORDER BY has no effect"
        self.text.warning("order-not-kept", message, place(modifier(node, "ORDER")), help)

    def _sorted(self, node: Syntax, rows: Relation) -> Relation:
        """The ORDER BY and LIMIT of a set operation."""
        names, values = [slot.name for slot in rows.columns], [slot.value for slot in rows.columns]

        def term(node: Syntax) -> Value:
            if (index := output_at(node, names)) is None:
                raise CannotLower(node=node)
            return values[index]

        keys = sort_keys(modifier(node, "ORDER").get("orders", []), term, values)
        if not (limit := modifier(node, "LIMIT")):
            self.note_order(node, names, values, keys)
            return rows
        self.note_limit(node, rows)
        sheet = RelationBuilder(rows)
        limit_rows(sheet, limit, keys)
        return sheet.show(zip(names, values, strict=True))
