"""Float noise in the columns by which a step groups or ranks its rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from savflow.core.columns import NUMBER, Schema, name_key
from savflow.core.diagnostics import Place, Report, listed
from savflow.core.floats import CLEAN, Float, Noise, merged
from savflow.formula.noise import NOISE_CODE, noise_help, usual_digits
from savflow.formula.printer import column
from savflow.formula.sql_noise import denoised
from savflow.steps.support import sorting
from savflow.steps.support.select import SqlSelect

if TYPE_CHECKING:
    from savflow.steps.support.query import Query, SqlTable


class Keys(NamedTuple):
    """Rows belong together if they are equal in `columns`. Within a group, `sort` gives each its place."""

    columns: Sequence[str]
    sort: sorting.Sort = ()
    ties_share: bool = False  # as in a rank; otherwise the rows' order breaks a tie
    first: int | None = None  # all that matters is whether a row is among so many


def key_help(name: str, found: Float) -> str:
    return noise_help(found, f"replace it with ROUND({column(name)}, {usual_digits(found.noise)}) first")


def warn_of_noisy_key(name: str, schema: Schema, report: Report, at: Place = None) -> None:
    found = schema.float_of(name)
    if Noise.LAST_DIGIT in found.noise:
        message = (
            f"the key `{name}` is not rounded, so equal values can differ: 0.1 + 0.2 is not 0.3 in floats"
        )
        help = key_help(name, Float(found.noise) if report.savant_file else found)
        report.warning(NOISE_CODE, message, at or name, help, subject=name)


def warn_of_noisy_keys(uses: Sequence[Keys], schema: Schema, report: Report) -> None:
    ranked = [key.column for keys in uses if keys.ties_share for key in keys.sort]
    for name in dict.fromkeys([*(name for keys in uses for name in keys.columns), *ranked]):
        warn_of_noisy_key(name, schema, report)


def float_in(table: SqlTable, name: str) -> Float:
    return table.floats.get(name_key(name), CLEAN) if table.field(name).type == NUMBER else CLEAN


def stop_at_noisy_keys(query: Query, table: SqlTable, keys: Keys) -> None:
    """Stops if the rows would be grouped or placed otherwise without the noise."""
    grouped = [name for name in keys.columns if float_in(table, name).noise]
    ordered = [key.column for key in keys.sort if float_in(table, key.column).noise]
    if not (grouped or ordered):
        return
    noisy = list(dict.fromkeys([*grouped, *ordered]))
    both = with_denoised(query, table, {name: float_in(table, name).noise for name in noisy})
    help = key_help(noisy[0], merged(float_in(table, name) for name in noisy))
    if grouped:
        values = [table.field(name).sql for name in grouped]
        groups = SqlSelect(
            both.name,
            (f"MAX({values[0]}) AS high", f"MIN({values[0]}) AS low"),
            group_by=tuple(dict.fromkeys(both.field(name).sql for name in keys.columns)),
            having=" OR ".join(f"MIN({value}) < MAX({value})" for value in values),
        )
        split = SqlSelect(groups, alias="split")
        example = split._replace(columns=("MIN(concat(low, ' and ', high))",))
        message = (
            f"float noise in {listed(grouped)} splits {{count}} group(s) of equal values, such as {{example}}"
        )
        query.stop_if(NOISE_CODE, split.counting(), message, help, example)
    if ordered:
        scope = sorting.partition_by(table, keys.columns)
        windows = tuple(
            f"{scope} {sorting.order_by(each, keys.sort, break_ties=not keys.ties_share)}"
            for each in (table, both)
        )
        cut = "" if keys.first is None else f" <= {keys.first}"
        one, other = (
            f"({'RANK' if keys.ties_share else 'ROW_NUMBER'}() OVER ({each}){cut})" for each in windows
        )
        placed = SqlSelect(both.name, (f"{one} <> {other} AS moved",), windows=windows)
        message = f"float noise in {listed(ordered)} decides the place of {{count}} row(s) with equal values"
        query.stop_if(NOISE_CODE, SqlSelect(placed, alias="placed", where="moved").counting(), message, help)


def with_denoised(query: Query, table: SqlTable, noise: Mapping[str, Noise]) -> SqlTable:
    """The table with those fields cleaned. The SQL of its own fields still gives their values as they are."""
    cleaned = {table.field(name): (query.identifier(), each) for name, each in noise.items()}
    added = tuple(
        f"{denoised(field.sql, each, query.dialect)} AS {sql}" for field, (sql, each) in cleaned.items()
    )
    fields = tuple(
        field._replace(sql=cleaned[field][0]) if field in cleaned else field for field in table.fields
    )
    return table._replace(name=query.define(SqlSelect(table.name, added, "*")), fields=fields)
