"""Fuse: an AI provider pairs rows whose texts are alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from savflow.core.columns import NUMBER, UNKNOWN, Column, Schema, app_ids, field_id
from savflow.core.diagnostics import Report
from savflow.steps.base import Checked, Origins, StepConfig
from savflow.steps.explode import beside, side_by_side, side_origins
from savflow.steps.support.config import Config
from savflow.steps.support.declared import deliver, text_column, with_added
from savflow.steps.support.providers import FUZZY_MATCH_PROVIDER, PORTABLE, ProviderStep, read_provider
from savflow.steps.support.query import Query, SqlTable
from savflow.steps.support.recordings import live_key, read_recording, recorded_key, refuse_rivals
from savflow.steps.support.select import SqlJoin, SqlSelect

SCORE = "Confidence Score"


class MatchKey(NamedTuple):
    """One side's text. The workflow file names it by id alone, which is otherwise guessed from the name."""

    column: str
    id: str | None = None

    @property
    def written(self) -> str:
        return self.id or field_id(self.column)


@dataclass
class FuzzyMatch(ProviderStep):
    type = "fuzzy_match"
    inlets = 2

    left: MatchKey
    right: MatchKey
    provider: str = FUZZY_MATCH_PROVIDER
    show_demo_provider: bool = True
    recorded: str | None = None

    def check(self, inputs: Sequence[Schema], report: Report) -> Checked:
        left, right = inputs
        if self.provider in PORTABLE.values():
            message = f"a fuzzy match does not accept the provider `{self.provider}`"
            report.error(
                "ai-provider", message, help="use Savant's default, or the workspace's own OpenAI provider"
            )
        step = replace(
            self,
            left=_check_key(self.left, left, "left", report),
            right=_check_key(self.right, right, "right", report),
        )
        return step.passing(with_added(side_by_side(left, right), [Column(SCORE, NUMBER)], report))

    def config(self) -> StepConfig:
        return {
            "lhsKey": self.left.written,
            "rhsKey": self.right.written,
            "providerId": self.provider,
            "showDemoProvider": self.show_demo_provider,
        }

    @classmethod
    def from_config(cls, config: Config) -> Self:
        left, right = config.text("lhsKey"), config.text("rhsKey")
        return cls(
            MatchKey(left, left),
            MatchKey(right, right),
            read_provider(config, FUZZY_MATCH_PROVIDER),
            config.flag("showDemoProvider", True),
        )

    def readout(self) -> str:
        return (
            f"Pairs rows where AI finds left `{self.left.written}` and right `{self.right.written}` "
            f"alike, and adds `{SCORE}`. A row can match several; one that matches none is dropped."
        )

    def sql(self, query: Query, inputs: Sequence[SqlTable], branch: str) -> SqlTable:
        (left, given), dialect = inputs, query.dialect
        right = beside(query, left, given)
        keys = left.field(self.left.column), right.fields[given.fields.index(given.field(self.right.column))]
        file = read_recording(query, self.recorded, [*(key.name for key in keys), SCORE])
        fields = [key._replace(sql=recorded_key(file.field(key.name), key.type, dialect)) for key in keys]
        pairs = query.select([*fields, file.field(SCORE)], (), SqlSelect(file.name, distinct=True))
        refuse_rivals(query, pairs, pairs.fields[:2], self.recorded)

        first, second, score = pairs.fields
        on_left = SqlJoin(pairs.name, f"{live_key(keys[0], dialect)} = {first.sql}")
        query.warn_if(
            "unchecked-recording",
            SqlSelect(
                left.name, joins=(on_left._replace(kind="ANTI"),), where=f"{keys[0].sql} <> ''"
            ).counting(),
            f"{{count}} left row(s) are not in `{self.recorded}`, and were dropped as unmatched",
            f"if they are new, record the step again; else list them with `{keys[1].name}` blank",
        )
        on_right = SqlJoin(right.name, f"{live_key(keys[1], dialect)} = NULLIF({second.sql}, '')")
        joined = query.select(
            [*left.fields, *right.fields, score._replace(name=SCORE)],
            [*left.order, *right.order],
            SqlSelect(left.name, joins=(on_left, on_right)),
        )
        return deliver(query, joined, [SCORE], (Column(SCORE, NUMBER),), {SCORE: UNKNOWN})

    def origins(self, inputs: Sequence[Schema], branch: str) -> Origins:
        return side_origins(*inputs) | {SCORE: [(0, self.left.column), (1, self.right.column)]}


def _check_key(key: MatchKey, schema: Schema, side: str, report: Report) -> MatchKey:
    by_id = schema.find_by_id(key.column) or schema.find_by_id(key.column, app_ids)
    if by_id and not schema.find(key.column):
        key = MatchKey(by_id.name, key.id or key.column)
    name = text_column(schema, key.column, report, ("on", side))
    guess = field_id(name)
    plain = (
        re.fullmatch("[A-Za-z0-9_]+( [A-Za-z0-9_]+)*", name)
        and [*map(field_id, schema.names)].count(guess) < 2
    )
    if name and not plain and (key.id is None or (report.savant_file and key.id == guess)):
        message = f"Savant finds `{name}` by its id, and `{guess}` is only a guess at that"
        help = f"rename the column to plain words first, or set `{side}_id` to the id that an export shows"
        report.warning("guessed-id", message, ("on", side), help, subject=name)
    return MatchKey(name, None if key.id == guess else key.id)
