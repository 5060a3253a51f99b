"""A Transform as SQL: one SELECT for each level of dependency among its edits, not one for each edit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from savflow import formula
from savflow.core.columns import name_key
from savflow.core.diagnostics import Report
from savflow.formula.functions import CASTS
from savflow.formula.tree import Call, Case, Expr, Is
from savflow.steps.edit import Calculate, Edit, Rename
from savflow.steps.formulas import formula_sql
from savflow.steps.query import Field, Query, Table
from savflow.steps.window_sql import window_values
from savflow.steps.windows import Window

_LOSSY_CASTS = {name for data_type, name in CASTS.items() if data_type != "string"}
# Inside these, the formula itself deals with what a cast cannot read.
_GUARDS = ("IF", "IFS", "COALESCE", "IS_NULL", "NOT_NULL", "IS_EMPTY")

# An edit, the fields that it reads, and the field that it makes.
_Planned = tuple[Calculate | Window, tuple[Field, ...], Field]


def edited(query: Query, table: Table, edit: Edit) -> Table:
    fields = list(table.fields)
    places = {name_key(field.name): index for index, field in enumerate(fields)}
    depths: dict[str, int] = {}
    levels: dict[int, list[_Planned]] = defaultdict(list)

    def find(name: str) -> Field:
        return fields[places[name_key(name)]] if name_key(name) in places else table.field(name)

    for entry in edit.edits:
        if isinstance(entry, Rename):
            made = find(entry.replaces)._replace(name=entry.name)
        else:
            reads = tuple(map(find, entry.reads))
            made = Field(entry.name, entry.type, query.identifier())
            depths[made.sql] = 1 + max((depths.get(field.sql, 0) for field in reads), default=0)
            levels[depths[made.sql]].append((entry, reads, made))
        place = len(fields) if entry.replaces is None else places.pop(name_key(find(entry.replaces).name))
        fields[place : place + 1] = [made]
        places[name_key(made.name)] = place

    source = table.name
    for depth in sorted(levels):
        source = _add_level(query, source, table.order, levels[depth])
    hidden = {name_key(name) for name in edit.drop}
    arranged = {name_key(field.name): field for field in (*map(find, edit.order), *fields)}
    return query.select([field for key, field in arranged.items() if key not in hidden], table.order, source)


def _add_level(query: Query, source: str, order: tuple[str, ...], level: Sequence[_Planned]) -> str:
    columns, joins = [], []
    for entry, reads, made in level:
        view = Table(source, reads, order)
        if isinstance(entry, Window):
            sql, join = window_values(query, view, entry)
            joins.append(join)
        else:
            sql = formula_sql(query, view, entry.formula)
            _warn_of_blanks(query, view, entry)
        columns.append(f"{sql} AS {made.sql}")
    return query.define(f"SELECT {source}.*, {', '.join(columns)} FROM {source}{''.join(joins)}")


def _warn_of_blanks(query: Query, table: Table, entry: Calculate) -> None:
    for call in _unguarded_casts(formula.parse(entry.formula)):
        value = formula.show(call.arguments[0])
        if formula.check(value, table.schema, Report()).type != "string":
            continue
        blanked = formula_sql(query, table, f'TRIM({value}) != "" AND {formula.show(call)} IS NULL')
        query.warn_if(
            "cast-blanked",
            f"SELECT COUNT(*) FROM {table.name} WHERE {blanked}",
            f"`{call.name}` could not read {{count}} value(s) for `{entry.name}`, and made them null",
            "clean the text first, or give the conversion a default with `COALESCE`",
        )


def _unguarded_casts(node: Expr) -> Iterator[Call]:
    if isinstance(node, Case | Is) or (isinstance(node, Call) and node.name in _GUARDS):
        return
    if isinstance(node, Call) and node.name in _LOSSY_CASTS:
        yield node
    for child in node.children:
        yield from _unguarded_casts(child)
