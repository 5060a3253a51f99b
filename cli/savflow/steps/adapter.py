"""Adapter: gives its input's columns their names and types."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from savflow.core.columns import (
    BINARY,
    BOOLEAN,
    DECIMALS,
    NUMERIC,
    SAVANT_TYPES,
    TEMPORAL,
    Column,
    DataType,
    Schema,
    name_key,
    type_named,
)
from savflow.core.diagnostics import Report
from savflow.core.positions import KEY
from savflow.formula.sql_templates import cast as converted
from savflow.steps.base import Checked, Origins, Step, StepConfig
from savflow.steps.support.config import Config
from savflow.steps.support.float_limits import warn_of_long_values
from savflow.steps.support.query import Field, Query, SqlTable
from savflow.steps.support.retyping import check_retyping, warn_of_noisy_cast

_DECIMAL_IN_READOUT = re.compile(r"`([^`]*)` \((decimal\([0-9]{1,2}\))")


class MappedColumn(NamedTuple):
    name: str
    type: DataType
    source: str
    required: bool = True


@dataclass
class Adapter(Step):
    type = "adapter"

    columns: tuple[MappedColumn, ...]
    passthrough: bool = False

    def check(self, inputs: Sequence[Schema], report: Report) -> Checked:
        [schema] = inputs
        made: dict[str, Column] = {}
        for column in self.columns:
            if name_key(column.name) in made:
                help = "rename one of them; Savant ignores case and outer spaces in names"
                message = f"two columns are named `{column.name}`"
                report.error(
                    "duplicate-column", message, ("columns", column.name, KEY), help, subject=column.name
                )
            made.setdefault(name_key(column.name), Column(column.name, column.type))
            with report.within("columns", column.name):
                given = (
                    report.column(schema, column.source) if column.required else schema.find(column.source)
                )
                if given:
                    _check_conversion(given, column, report)
                    warn_of_noisy_cast(given.name, column.type, schema, report)
        others = [schema.columns[index] for index in self._passed(schema)]
        output = Schema([*made.values(), *others])
        return self.passing(schema.with_columns(output) if self.passthrough else output)

    def config(self) -> StepConfig:
        specs = [
            {"name": name, "dataType": data_type.in_savant, "mappedFrom": source, "required": required}
            for name, data_type, source, required in self.columns
        ]
        return {"passthroughUnmapped": self.passthrough, "specs": specs}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        columns: dict[str, MappedColumn] = {}
        for spec in config.children("specs", required=True):
            name, data_type = spec.text("name"), type_named(spec.choice("dataType", SAVANT_TYPES))
            if name in columns:
                help = "rename or remove one of them"
                config.report.error(
                    "duplicate-column", f"two columns are named `{name}`", help=help, subject=name
                )
            source = spec.text("mappedFrom", "") or name
            columns.setdefault(name, MappedColumn(name, data_type, source, spec.flag("required", True)))
        return cls(tuple(columns.values()), config.flag("passthroughUnmapped"))

    def with_decimals(self, readout: str, shown_as: Callable[[str], str]) -> Self:
        """A Savant file has no type for a decimal, so its places come from the text that `readout` wrote."""
        found = {name: type_named(data_type) for name, data_type in _DECIMAL_IN_READOUT.findall(readout)}
        columns = []
        for column in self.columns:
            declared = found.get(shown_as(column.name)) or found.get(shown_as(column.source))
            if declared and declared in DECIMALS and declared.in_savant == column.type:
                column = column._replace(type=declared)
            columns.append(column)
        return replace(self, columns=tuple(columns))

    def readout(self) -> str:
        columns = ", ".join(
            f"`{column.name}` ({column.type}"
            + (f", from `{column.source}`" if column.source != column.name else "")
            + (")" if column.required else ", optional)")
            for column in self.columns
        )
        others = "pass through" if self.passthrough else "are left out"
        return f"Names and types the columns: {columns}. Other columns {others}."

    def sql(self, query: Query, inputs: Sequence[SqlTable], branch: str) -> SqlTable:
        [table] = inputs
        schema = table.schema
        fields = []
        for column in self.columns:
            if column.required or schema.find(column.source):
                value = _converted(query, table, column)
            else:
                value = query.dialect.null(column.type)
            fields.append(Field(column.name, column.type, value))
        fields += [table.fields[index] for index in self._passed(schema)]
        adapted = query.select(fields, table.order, table.name)
        for field in adapted.fields:
            warn_of_long_values(query, adapted.name, field)
        return adapted

    def origins(self, inputs: Sequence[Schema], branch: str) -> Origins:
        found = ((column, inputs[0].find(column.source)) for column in self.columns)
        return {
            column.name: [(0, given.name if given else column.source)] if given or column.required else []
            for column, given in found
        }

    def _passed(self, schema: Schema) -> list[int]:
        """The positions of the input's columns that come through as they are."""
        if not self.passthrough:
            return []
        taken = {name_key(name) for column in self.columns for name in (column.name, column.source)}
        return [index for index, column in enumerate(schema) if name_key(column.name) not in taken]


def _check_conversion(given: Column, column: MappedColumn, report: Report) -> None:
    if given.type in NUMERIC and column.type in TEMPORAL:
        message = f"`{given.name}` holds numbers, and Savant would read them as dates in 1970"
        help = "for Excel's dates, declare the column in its source, which converts them"
        report.error("serial-date", message, column.source, help)
    elif given.type == BINARY or (given.type in TEMPORAL and column.type in (*NUMERIC, BOOLEAN)):
        message = f"`{given.name}` is {given.type}, which cannot become {column.type}"
        report.error("type-mismatch", message, column.source, "give it another type, or leave it out")


def _converted(query: Query, table: SqlTable, column: MappedColumn) -> str:
    given = table.field(column.source)
    if given.type == column.type:
        return given.sql
    value = converted(given.sql, given.type, column.type, query.dialect)
    help = "declare the column in its source, with the way that its values are written"
    check_retyping(query, table, given.name, (given.sql, given.type), (value, column.type), help)
    return value
