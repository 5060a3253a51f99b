"""A blend as SQL. Conditions joined by `or` are run one at a time, so that each can be a hash join."""

from __future__ import annotations

from collections.abc import Sequence

from savflow.steps import sorting
from savflow.steps.base import MAIN
from savflow.steps.blend import LEFT_ONLY, LEFT_UNMATCHED, MATCHED, REGIONS, RIGHT_ONLY, Blend, Match
from savflow.steps.query import Field, Query, Table

_TEXT_TESTS = {"contains": "contains({0}, {1})", "is_part_of": "contains({1}, {0})"}


class Joining:
    """The two sides are always `l` and `r`, since they may be one table."""

    def __init__(self, query: Query, blend: Blend, left: Table, right: Table) -> None:
        self.query, self.blend, self.left, self.right = query, blend, left, right
        tests = [self._test(match) for match in blend.on]
        self.ways = tests if blend.joiner == "or" else [" AND ".join(tests)]  # for two rows to match

    def rows(self, branch: str) -> Table:
        self._warn_of_no_match()
        if branch != MAIN:
            side, alias = (self.left, "l") if branch == LEFT_UNMATCHED else (self.right, "r")
            fields = [field._replace(sql=f"{alias}.{field.sql}") for field in side.fields]
            return self.query.select(fields, [f"{alias}.{key}" for key in side.order], self._unmatched(alias))
        regions = REGIONS[self.blend.join]
        parts = []
        if MATCHED in regions:
            self._warn_of_repeats()
            parts = [self._part(source, "l", "r") for source in self._matched()]
        if LEFT_ONLY in regions and len(parts) == 1:
            parts = [self._part(self._join("LEFT", self.ways[0]), "l", "r")]
        elif LEFT_ONLY in regions:
            parts.append(self._part(self._unmatched("l"), "l"))
        if RIGHT_ONLY in regions:
            parts.append(self._part(self._unmatched("r"), "r"))
        if len(parts) > 1:
            union = " UNION ALL ".join(f"SELECT * FROM {part.name}" for part in parts)
            parts[0] = self.query.select(parts[0].fields, parts[0].order, f"({union}) AS parts")
        return sorting.with_few_keys(self.query, parts[0])

    def _test(self, match: Match) -> str:
        left, right = f"l.{self.left.field(match.left).sql}", f"r.{self.right.field(match.right).sql}"
        return _TEXT_TESTS.get(match.op, f"{{0}} {match.op} {{1}}").format(left, right)

    def _join(self, how: str, condition: str) -> str:
        return f"{self.left.name} AS l {how} JOIN {self.right.name} AS r ON {condition}"

    def _matched(self) -> list[str]:
        """Each matching pair is in one of these: that of the first way in which it matches."""
        sources = []
        for index, way in enumerate(self.ways):
            earlier = "".join(f" AND NOT COALESCE({other}, FALSE)" for other in self.ways[:index])
            sources.append(self._join("INNER", way + earlier))
        return sources

    def _unmatched(self, alias: str) -> str:
        side, other, other_alias = (
            (self.left, self.right, "r") if alias == "l" else (self.right, self.left, "l")
        )
        source = f"{side.name} AS {alias}"
        for way in self.ways:
            source += f" ANTI JOIN {other.name} AS {other_alias} ON {way}"
            source = f"(SELECT {alias}.* FROM {source}) AS {alias}"
        return source

    def _part(self, source: str, *present: str) -> Table:
        """Some of the main output's rows, with nulls for a side that is not present."""
        renamed = self.blend.right_columns(self.left.schema, self.right.schema).items()
        right = [self.right.field(column.name)._replace(name=name) for name, column in renamed]
        sides: list[tuple[str, Sequence[Field], Sequence[str]]] = [
            ("l", self.left.fields, self.left.order),
            ("r", right, self.right.order),
        ]
        fields: list[Field] = []
        # Rows with no left side come last.
        order = [str("l" not in present).upper()] if RIGHT_ONLY in REGIONS[self.blend.join] else []
        for alias, own, keys in sides:
            for field in own:
                sql = f"{alias}.{field.sql}" if alias in present else self.query.dialect.null(field.type)
                fields.append(field._replace(sql=sql))
            order += [f"{alias}.{key}" if alias in present else "NULL" for key in keys]
        return self.query.select(fields, order, source)

    def _warn_of_no_match(self) -> None:
        def any_row(*sources: str) -> str:
            firsts = " UNION ALL ".join(f"(SELECT 1 AS one FROM {source} LIMIT 1)" for source in sources)
            return f"(SELECT LEAST(COUNT(*), 1) FROM ({firsts}) AS firsts)"

        matches = any_row(*(self._join("SEMI", way) for way in self.ways))
        self.query.warn_if(
            "join-matches-none",
            f"SELECT {any_row(self.left.name)} - {matches}",
            "no row on the left matches any on the right",
            "compare the keys of both sides for case, spaces and leading zeros",
        )

    def _warn_of_repeats(self) -> None:
        if len(self.ways) == 1 and all(match.op == "=" for match in self.blend.on):
            # Far cheaper than counting the pairs: usually no key is repeated, and the left is not read.
            keys = ", ".join(dict.fromkeys(self.right.field(match.right).sql for match in self.blend.on))
            repeated = f"(SELECT {keys} FROM {self.right.name} GROUP BY {keys} HAVING COUNT(*) > 1)"
            count = f"SELECT COUNT(*) FROM {self.left.name} AS l SEMI JOIN {repeated} AS r ON {self.ways[0]}"
        else:
            columns = ", ".join([*(f"l.{key}" for key in self.left.order), "1 AS one"])
            pairs = " UNION ALL ".join(f"SELECT {columns} FROM {source}" for source in self._matched())
            count = sorting.count_groups(f"({pairs}) AS pairs", self.left.order, "COUNT(*) > 1")
        self.query.warn_if(
            "join-multiplies",
            count,
            "{count} left row(s) match several right rows and are repeated, so totals of their columns grow",
            "deduplicate the right input on its keys, or put the side with one row for each key on the right",
        )
