"""Checks that SQL is one query, which reads nothing but its inputs."""

import re
from collections.abc import Collection
from typing import NamedTuple

from savflow.core.diagnostics import did_you_mean, listed
from savflow.graph.ids import Reference
from savflow.sql.sandbox import QueryRejected
from savflow.sql.syntax import Syntax, children, parse, place
from savflow.sql.text import QueryText

_GENERATORS = ("range", "generate_series", "unnest", "json_each", "json_tree")
# These read or change the settings, the catalog or the process, or run SQL of their own.
_OUTSIDE = re.compile(
    r"getenv|getvariable|current_(setting|query.*|database|catalog|schemas?|connection_id|transaction_id)"
    r"|(next|curr|set)val|setseed|write_log|sleep_ms|in_search_path|get_block_size|format_type|txid_current"
    r"|json_(de)?serialize_.*|pg_.*|duckdb_.*"
)
_CLOCK = re.compile(
    r"now|today|age|ago|(get_)?current_(date|time|timestamp|local.*)|localtime(stamp)?|transaction_timestamp"
)


class ParsedQuery(NamedTuple):
    tree: Syntax
    reads: list[Reference]  # the inputs that it names
    reads_clock: bool


def parse_query(text: QueryText, references: Collection[str]) -> ParsedQuery | None:
    """Reports every way in which the query breaks the rule, and then gives None."""
    try:
        statements = parse(text.sql)
    except QueryRejected as refusal:
        _report_syntax(text, refusal)
        return None
    if len(statements) != 1:
        message = "`sql` holds several statements" if statements else "`sql` holds no query"
        help = "write one SELECT; name its earlier stages with `WITH`"
        text.error("not-a-query", message, place(statements[1]) if statements else None, help)
        return None
    reach = _Reach(text, references)
    reach.visit(statements[0], frozenset())
    return None if reach.refused else ParsedQuery(statements[0], list(reach.reads), reach.reads_clock)


def _report_syntax(text: QueryText, refusal: QueryRejected) -> None:
    if refusal.message.startswith("Only SELECT"):
        help = "write one SELECT; a destination writes files, and a source reads them"
        if re.search(r"(?i)\bpivot\b", text.sql):
            help = "list the values, as in `PIVOT … ON Year IN (2024, 2025)`, or use a pivot node"
        text.error("not-a-query", "`sql` takes a single query, and no other statement", None, help)
        return
    advice = (
        "write `ref('kind.name')` or `@parameter`, with no braces" if "{{" in text.typed else refusal.advice
    )
    text.error("sql-syntax", refusal.message, refusal.place, advice)


def reference_in(table: Syntax) -> Reference | None:
    """The id in `ref('kind.name')`."""
    match table["function"]:
        case {"arguments": [{"name": "", "expression": {"literal": {"kind": "STRING", "text": str(name)}}}]}:
            return Reference(name)
    return None


class _Reach:
    def __init__(self, text: QueryText, references: Collection[str]) -> None:
        self.text, self.references = text, references
        self.reads: dict[Reference, None] = {}
        self.reads_clock = self.refused = False

    def visit(self, node: Syntax, named: frozenset[str]) -> None:
        """`named` has the `WITH` queries that are in scope: any other table's name could be a path."""
        for entry in node["cte_map"]["map"] if "cte_map" in node else ():
            self.visit(entry["value"], named)
            named |= {entry["key"].lower()}
        kind = node.get("type")
        if kind == "RECURSIVE_CTE_NODE":
            self.visit(node["left"], named)
            self.visit(node["right"], named | {node["cte_name"].lower()})
            return
        if kind == "BASE_TABLE":
            self._table(node, named)
        elif kind == "TABLE_FUNCTION":
            self._table_function(node)
        elif kind == "SHOW_REF":
            self._refuse(
                "not-a-query", "`sql` takes a single query, and no other statement", node, "write a SELECT"
            )
        elif kind == "VALUE_PARAMETER":
            self._refuse("sql-syntax", "a query has no placeholders", node, "write a parameter as `@name`")
        elif kind == "COLUMN_REF":
            self.reads_clock |= node["column_names"][0].lower().startswith(("current_", "localtime"))
        elif kind == "FUNCTION":
            name = node["function_name"].lower()
            self.reads_clock |= bool(_CLOCK.fullmatch(name))
            if _OUTSIDE.fullmatch(name):
                self._refuse(
                    "outside-inputs",
                    f"`{name}` reaches outside the query's inputs",
                    node,
                    "pass a value in as an `@parameter`",
                )
        for child in children(node):
            if child is not node.get("cte_map"):
                self.visit(child, named)

    def _table(self, node: Syntax, named: frozenset[str]) -> None:
        path = [node[key] for key in ("catalog_name", "schema_name", "table_name") if node[key]]
        if len(path) == 1 and path[0].lower() in named:
            return
        name = ".".join(path)
        meant = [each for each in self.references if f".{each}".lower().endswith(f".{name}".lower())]
        help = f"write `ref('{meant[0]}')`" if meant else did_you_mean(name, named)
        help = help or "read a node with `ref('kind.name')`, and a file through a source"
        self._refuse("outside-inputs", f"`{name}` is not one of the query's inputs", node, help)

    def _table_function(self, node: Syntax) -> None:
        name = node["function"].get("function_name", "").lower()
        if name in _GENERATORS:
            return
        if name != "ref":
            message = f"`{name}` reaches outside the query's inputs"
            self._refuse(
                "outside-inputs", message, node, "read a file through a source, and list that under `inputs`"
            )
        elif (reference := reference_in(node)) is None:
            help = "write it like `ref('source.orders')`, in single quotes"
            self._refuse("sql-syntax", "`ref` takes one node's id", node, help)
        elif reference in self.references:
            self.reads[reference] = None
        else:
            help = f"add it to `inputs`, which has {listed(self.references)}"
            self._refuse("undeclared-input", f"`{reference}` is not in `inputs`", node["function"], help)

    def _refuse(self, code: str, message: str, node: Syntax, help: str) -> None:
        self.text.error(code, message, place(node), help)
        self.refused = True
