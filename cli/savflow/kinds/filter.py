"""`kind: filter`: the rows that meet a condition."""

from collections.abc import Sequence
from typing import ClassVar

from savflow.core.columns import (
    BOOLEAN,
    DATE,
    DATETIME,
    FRACTIONAL,
    INTEGER,
    NUMERIC,
    STRING,
    UNKNOWN,
    Schema,
)
from savflow.core.diagnostics import KeyPath, Report
from savflow.core.specs import FilterKeys, FilterRulesKeys, FilterRulesSpec, FilterSpec
from savflow.formula import Expr, Formula, and_, lit, or_, show
from savflow.formula.printer import plain_name
from savflow.formula.tree import Comparison
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.kinds.base import Kind, TemplateValues, first_column
from savflow.kinds.support.values import typed_text
from savflow.steps.filter import Filter
from savflow.steps.filter.rule_matching import fitting_rules
from savflow.steps.filter.rules import FilterRule, check_rule, rule_formula, rules_formula, usual_type

# Each list test, as the comparison with one value and the connector between those.
_LISTS = {"in": ("=", or_), "not_in": ("!=", and_)}
_WIDEST_LINE = 90


class FilterKind(Kind[FilterSpec, Filter]):
    step_types = ("filter",)
    step: ClassVar[type[Filter]] = Filter

    def expand(self, spec: FilterSpec, expansion: Expansion) -> None:
        source, report = expansion.input(spec["input"]), expansion.report
        where: Expr | str = spec.get("where", "")
        rules: tuple[FilterRule, ...] = ()
        expression = spec.get("mode") == "expression"
        if "rules" in spec and where:
            report.error(
                "invalid-value", "a filter has `where` or `rules`, not both", ("rules",), "keep one of them"
            )
        elif "rules" in spec:
            where, rules = _read_rules(spec, expression, source.schema, report)
        elif not where:
            report.error(
                "missing-key", "`where` is missing", help="add the condition, as in `where: Net > 100`"
            )
            where = lit(True)
        expansion.add(self.step(where, rules, expression, spec["joiner"]), source)

    def recover(self, step: Filter, inputs: Sequence[Reference], schemas: Sequence[Schema]) -> FilterKeys:
        [schema] = schemas
        keys: FilterKeys = {"input": inputs[0]}
        if not step.rules:
            keys["where"] = Formula.of(step.where).readable
            if "expression" in step.modes:
                keys["mode"] = "expression"
            return keys | {"joiner": step.joiner}
        where = show(rules_formula(step.rules))
        if fitting_rules(Formula(where), schema) == step.rules:
            wrapped = where if len(where) <= _WIDEST_LINE else show(rules_formula(step.rules, gap="\n"))
            return keys | {"where": wrapped}
        return keys | {
            "rules": [_written(rule, step.joiner, schema) for rule in step.rules],
            "joiner": step.joiner,
        }

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        [source] = inputs
        nameable = Schema(column for column in source.schema if "`" not in column.name)
        column = first_column(nameable, *FRACTIONAL, INTEGER, STRING, DATE, DATETIME, BOOLEAN)
        name = plain_name(column.name)
        test = name > 0 if column.type in NUMERIC else name.not_null()
        return {"input": source.reference, "where": show(test)}


def _read_rules(
    spec: FilterSpec, expression: bool, schema: Schema, report: Report
) -> tuple[Expr | str, tuple[FilterRule, ...]]:
    """Either a formula or rules. Savant has no rule for a list, so a list needs the formula."""
    entries = spec["rules"]
    rules = tuple(
        _read_rule(entry, spec["joiner"], report, ("rules", at)) for at, entry in enumerate(entries)
    )
    if not expression and not any(rule.op in _LISTS for rule in rules):
        return "", rules
    tests = []
    with report.capture() as found:
        for at, (entry, rule) in enumerate(zip(entries, rules, strict=True)):
            if rule.op in _LISTS:
                values = entry["in"] if rule.op == "in" else entry["not_in"]
                tests.append(_list_test(rule, [typed_text(value) for value in values], schema, report, at))
            else:
                tests.append(rule_formula(check_rule(rule, schema, report, ("rules", at))))
        failed = report.failed
    report.add(*found)
    if failed:
        return "", (FilterRule(first_column(schema).name, "not_null"),)
    return rules_formula(rules, tests), ()


def _read_rule(entry: FilterRulesSpec, joiner: str, report: Report, place: KeyPath) -> FilterRule:
    tests = [key for key in (*_LISTS, "op") if key in entry]
    if len(tests) != 1 or ("value" in entry and "op" not in entry):
        message = "a rule has one of `in`, `not_in` and `op`, and only `op` takes a `value`"
        report.error("invalid-rule", message, place, "write it like `{column: Country, in: [NO, SE]}`")
        return FilterRule(entry["column"], "not_null")
    return FilterRule(
        entry["column"],
        entry.get("op", tests[0]),
        typed_text(entry.get("value", "")),
        entry.get("savant_type", UNKNOWN),
        entry.get("joiner", joiner),
        entry.get("as_text", False),
    )


def _list_test(rule: FilterRule, values: list[str], schema: Schema, report: Report, at: int) -> Expr:
    op, connect = _LISTS[rule.op]
    column = report.column(schema, rule.column, ("rules", at, "column"))
    known = Schema([column])
    tests: list[Expr] = []
    with report.capture() as found:
        for index, value in enumerate(values):
            if not value and column.type in (STRING, UNKNOWN):
                tests.append(Comparison(op, plain_name(column.name), lit(value)))
            else:
                one = rule._replace(op=op, value=value)
                tests.append(rule_formula(check_rule(one, known, report, ("rules", at, rule.op, index))))
    # The warnings are about rules, and do not apply to a formula.
    report.add(*(finding for finding in found if finding.severity == "error"))
    return connect(*tests).parenthesized()


def _written(rule: FilterRule, joiner: str, schema: Schema) -> FilterRulesKeys:
    column = schema.find(rule.column)
    entry: FilterRulesKeys = {"column": rule.column, "op": rule.op}
    if rule.value:
        entry["value"] = rule.value
    if rule.joiner != joiner:
        entry["joiner"] = rule.joiner
    if rule.type != usual_type(rule, column.type if column else UNKNOWN):
        entry["savant_type"] = rule.type
    if rule.as_text:
        entry["as_text"] = True
    return entry


KIND = FilterKind()
