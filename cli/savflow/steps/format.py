"""Format: takes the names from a row, then edits every column that a matcher picks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from savflow.core.columns import Column, Schema, name_key
from savflow.core.diagnostics import Report, failure
from savflow.core.registry import Json
from savflow.steps import sorting
from savflow.steps.base import Checked, Origins, Step
from savflow.steps.declared import Declared, declared_origins, deliver, exactly, with_declared
from savflow.steps.format_edits import ColumnEdit, EditedColumn
from savflow.steps.naming import column_names
from savflow.steps.query import Field

if TYPE_CHECKING:
    from savflow.steps.config import Config
    from savflow.steps.query import Query, Table


@dataclass
class Format(Step):
    type = "format"

    edits: tuple[ColumnEdit, ...] = ()
    header_row: int | None = None
    sort: str | None = None  # the columns by name: `asc` or `dsc`
    mirrored: bool = False  # as in exports, which repeat the edits for the app's form
    columns: Declared = None

    def check(self, inputs: Sequence[Schema], report: Report) -> Checked:
        [schema] = inputs
        if self.header_row:
            unknown = f"row {self.header_row} decides the columns' names"
            return self.passing(with_declared(Schema(broken=schema.broken), self.columns, report, unknown))
        columns = self._edited(_unedited(schema), lambda column: False, report, certain=not schema.open)
        if schema.columns and not columns and not schema.open:
            report.error("no-columns", "the edits hide every column", help="narrow what `hide` matches")
        known = schema.with_columns(Column(column.name, column.type) for column in columns)
        by_data = {edit.action for edit in self.edits if edit.matcher == "is_empty"} - {"fill"}
        if not by_data and self.columns is None:
            return self.passing(known)
        if by_data - {"hide"}:
            known = Schema(broken=schema.broken)
        return self.passing(
            with_declared(known, self.columns, report, "the data decides which columns are empty")
        )

    def config(self) -> Json:
        steps = [edit.config() for edit in self.edits]
        config: Json = {
            "extra": {"originalSteps": steps} if self.mirrored else {},
            "steps": steps,
            "replace": True,
        }
        if self.header_row:
            config["replaceNamesWithRow"] = self.header_row
        if self.sort:
            config["sort"] = {"direction": self.sort}
        return config

    @classmethod
    def from_config(cls, config: Config) -> Self:
        config.flag("replace")
        config.flag("enableFieldReordering")
        sort = config.child("sort")
        return cls(
            tuple(ColumnEdit.from_config(step) for step in config.children("steps")),
            config.positive("replaceNamesWithRow") if config.has("replaceNamesWithRow") else None,
            sort.choice("direction", ["asc", "dsc"]) if sort.has("direction") else None,
            config.child("extra").has("originalSteps"),
        )

    def readout(self) -> str:
        sentences = [f"Takes the columns' names from row {self.header_row}."] if self.header_row else []
        sentences += [edit.readout() for edit in self.edits]
        if self.sort:
            sentences.append(f"Orders the columns by name, {'A to Z' if self.sort == 'asc' else 'Z to A'}.")
        return " ".join([*(sentences or ["Changes no column."]), "Every row is kept."])

    def sql(self, query: Query, inputs: Sequence[Table], branch: str) -> Table:
        [table], dialect = inputs, query.dialect

        def is_empty(column: EditedColumn) -> bool:
            value = column.sql(table, dialect)
            filled = f"({value}) <> ''" if column.type == "string" else f"({value}) IS NOT NULL"
            return not query.fetch(f"SELECT 1 FROM {table.name} WHERE {filled} LIMIT 1")

        columns, report = _unedited(table.schema), Report()
        if self.header_row:
            names = _header(query, table, self.header_row)
            columns = [column._replace(name=name) for column, name in zip(columns, names, strict=True)]
        columns = self._edited(columns, is_empty, report, certain=False)
        report.raise_errors()
        if not columns:
            raise failure("no-columns", "the edits hide every column", "narrow what `hide` matches")
        for column in columns:
            column.warn_of_blanking(query, table)
        fields = [Field(column.name, column.type, column.sql(table, dialect)) for column in columns]
        named_by_data = self.header_row or any(
            edit.matcher == "is_empty" and edit.action in ("rename", "change_type") for edit in self.edits
        )
        found = [column.name for column in columns] if named_by_data else []
        return deliver(query, query.select(fields, table.order, table.name), found, self.columns)

    def origins(self, inputs: Sequence[Schema], branch: str) -> Origins:
        [schema] = inputs
        if self.header_row:
            return declared_origins(self.columns, Schema(), schema.names)
        columns = self._edited(_unedited(schema), lambda column: False, Report(), certain=False)
        return {
            column.name: [(0, column.origin)]
            for column in columns
            if column.changes or column.name != column.origin
        }

    def _edited(
        self,
        columns: list[EditedColumn],
        is_empty: Callable[[EditedColumn], bool],
        report: Report,
        certain: bool,
    ) -> list[EditedColumn]:
        """The columns after every edit. With `certain`, these are all of them."""
        for edit in self.edits:
            columns = edit.apply(columns, is_empty, report, certain)
            certain = certain and not (edit.matcher == "is_empty" and edit.action == "rename")
        if self.sort:
            columns = sorted(columns, key=lambda column: name_key(column.name), reverse=self.sort == "dsc")
        return columns


def _unedited(schema: Schema) -> list[EditedColumn]:
    return [EditedColumn(column.name, column.type, column.name) for column in schema]


def _header(query: Query, table: Table, row: int) -> list[str]:
    """A row's values as names; blank and repeated ones are named as in a dataset's header."""
    cells = ", ".join(exactly(field.sql, field.type, "string", query.dialect) for field in table.fields)
    rows = query.fetch(f"SELECT {cells} FROM {table.name} {sorting.order_by(table)} LIMIT 1 OFFSET {row - 1}")
    if not rows:
        raise failure("header-row", f"the input has no row {row} to take names from", "lower `header_row`")
    return column_names([cell or "" for cell in rows[0]])
