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
        if branch != MAIN:
            side, alias = (self.left, "l") if branch == LEFT_UNMATCHED else (self.right, "r")
            fields = [field._replace(sql=f"{alias}.{field.sql}") for field in side.fields]
            order = [f"{alias}.{key}" for key in side.order]
            unmatched = self.query.select(fields, order, self._unmatched(alias))
            self._warn_of_no_match(f"{_count(side)} - {_count(unmatched)}")
            return unmatched
        regions = REGIONS[self.blend.join]
        if MATCHED not in regions:
            parts = [self._part(self._unmatched("l"), "l")] if LEFT_ONLY in regions else []
        elif len(self.ways) == 1:
            parts = [self._joined_one_way(LEFT_ONLY in regions)]
        else:
            parts = self._joined_several_ways(LEFT_ONLY in regions)
        if RIGHT_ONLY in regions:
            parts.append(self._part(self._unmatched("r"), "r"))
        if MATCHED not in regions:
            side = self.left if LEFT_ONLY in regions else self.right
            self._warn_of_no_match(f"{_count(side)} - {_count(parts[0])}")
        if len(parts) > 1:
            union = " UNION ALL ".join(f"SELECT * FROM {part.name}" for part in parts)
            parts[0] = self.query.select(parts[0].fields, parts[0].order, f"({union}) AS parts")
        return sorting.with_few_keys(self.query, parts[0])

    def _test(self, match: Match) -> str:
        left, right = f"l.{self.left.field(match.left).sql}", f"r.{self.right.field(match.right).sql}"
        return _TEXT_TESTS.get(match.op, f"{{0}} {match.op} {{1}}").format(left, right)

    def _join(self, how: str, condition: str) -> str:
        return f"{self.left.name} AS l {how} JOIN {self.right.name} AS r ON {condition}"

    def _joined_one_way(self, keep_left: bool) -> Table:
        """Even an inner join starts as a left one, whose counts give both warnings with no further join."""
        key = self.right.field(self.blend.on[0].right)
        extra = key._replace(sql=f"r.{key.sql}")  # null where nothing matched, and only there
        joined = self._part(self._join("LEFT", self.ways[0]), "l", "r", extra=[extra])
        *fields, partner = joined.fields
        self._warn_of_no_match(f"(SELECT COUNT({partner.sql}) FROM {joined.name})")
        self._warn_of_repeats(f"SELECT {_count(joined)} - {_count(self.left)}")
        source = joined.name if keep_left else f"{joined.name} WHERE {partner.sql} IS NOT NULL"
        return self.query.select(fields, joined.order, source)

    def _joined_several_ways(self, keep_left: bool) -> list[Table]:
        """Each matching pair is in one part: that of the first way in which it matches."""
        sources = []
        for index, way in enumerate(self.ways):
            earlier = "".join(f" AND NOT COALESCE({other}, FALSE)" for other in self.ways[:index])
            sources.append(self._join("INNER", way + earlier))
        parts = [self._part(source, "l", "r") for source in sources]
        unmatched = self._part(self._unmatched("l"), "l")
        pairs = " + ".join(map(_count, parts))
        self._warn_of_no_match(pairs)
        self._warn_of_repeats(f"SELECT {pairs} + {_count(unmatched)} - {_count(self.left)}")
        return [*parts, unmatched] if keep_left else parts

    def _unmatched(self, alias: str) -> str:
        side, other, other_alias = (
            (self.left, self.right, "r") if alias == "l" else (self.right, self.left, "l")
        )
        source = f"{side.name} AS {alias}"
        for way in self.ways:
            source += f" ANTI JOIN {other.name} AS {other_alias} ON {way}"
            source = f"(SELECT {alias}.* FROM {source}) AS {alias}"
        return source

    def _part(self, source: str, *present: str, extra: Sequence[Field] = ()) -> Table:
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
        return self.query.select([*fields, *extra], order, source)

    def _warn_of_no_match(self, matches: str) -> None:
        self.query.warn_if(
            "join-matches-none",
            f"SELECT LEAST({_count(self.left)}, 1) - LEAST({matches}, 1)",
            "no row on the left matches any on the right",
            "compare the keys of both sides for case, spaces and leading zeros",
        )

    def _warn_of_repeats(self, count: str) -> None:
        self.query.warn_if(
            "join-multiplies",
            count,
            "left rows that match several right rows are repeated, which adds {count} row(s) to their totals",
            "deduplicate the right input on its keys, or put the side with one row for each key on the right",
        )


def _count(table: Table) -> str:
    return f"(SELECT COUNT(*) FROM {table.name})"
