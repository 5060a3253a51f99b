"""Follows what is known of `number` columns from a step's inputs to its outputs."""

from collections.abc import Iterable, Mapping, Sequence

from savflow.core.columns import NUMBER, Schema, name_key, places
from savflow.core.floats import CLEAN, Float, Floats, Noise, merged, summed
from savflow.steps.base import Step
from savflow.steps.support.aggregates import Aggregate
from savflow.steps.support.keys import Keys


def with_floats(
    step: Step, inputs: Sequence[Schema], outputs: Mapping[str, Schema], source: str | None
) -> dict[str, Schema]:
    """`source` is the step's node, if that declares its columns."""
    followed: dict[str, Schema] = {}
    for branch, schema in outputs.items():
        floats = _floats(step, inputs, branch, schema, source)
        followed[branch] = schema if floats == schema.floats else schema.with_floats(floats)
    return followed


def _floats(step: Step, inputs: Sequence[Schema], branch: str, schema: Schema, source: str | None) -> Floats:
    names = [column.name for column in schema.columns if column.type == NUMBER]
    if not names:
        return {}
    floats = dict(step.computed_floats(inputs, schema))
    if passed := [name for name in names if name_key(name) not in floats]:
        origins = step.origins(inputs, branch) if any(each.floats for each in inputs) else {}
        for name in passed:
            given = origins.get(name, [(index, name) for index in range(len(inputs))])
            floats[name_key(name)] = merged(inputs[index].float_of(old) for index, old in given)
    known = {}
    for name in names:
        found = floats[key := name_key(name)]
        if step.local and inputs:
            found = found._replace(noise=found.noise | Noise.UNTRACED)
        if source and not step.local:
            found = found._replace(sources=((source, name),))
        if found != CLEAN:
            known[key] = found
    return known


def floats_in_run(compiled: Schema, arrived: Schema) -> Floats:
    """Where the data decided a column or its type, nothing is known of how it was made."""
    floats = dict(compiled.floats)
    for column in arrived:
        if column.type == NUMBER and ((known := compiled.find(column.name)) is None or known.type != NUMBER):
            floats[name_key(column.name)] = Float(Noise.UNTRACED)
    return floats


def aggregated(calc: str, column: str | None, schema: Schema) -> Float:
    """For an aggregate or a window that gives a `number`."""
    given, argument = schema.float_of(column or ""), schema.find(column or "")
    noise, is_exact = given.noise, argument is not None and places(argument.type) is not None
    if calc in ("SUM", "CUM_SUM"):
        noise = summed(noise)
    elif calc in ("STDDEV", "VAR"):
        noise = Noise.LAST_DIGIT | Noise.RATIO
    elif calc in ("AVG", "MEDIAN") and not (argument and places(argument.type) == 0):
        residue = Noise.NONE if is_exact or calc == "MEDIAN" else Noise.RESIDUE
        noise |= Noise.LAST_DIGIT | Noise.RATIO | residue
    return Float(noise, given.sources)


def aggregates_floats(aggregates: Iterable[Aggregate], schema: Schema) -> Floats:
    return {name_key(each.name): aggregated(each.calc, each.column, schema) for each in aggregates}


def aggregates_keys(group_by: Sequence[str], aggregates: Iterable[Aggregate]) -> list[Keys]:
    """Counting distinct values groups by them too."""
    counted = [each.column for each in aggregates if each.column and each.calc in ("NUNIQUE", "MODE")]
    return [Keys((*group_by, name)) for name in counted] or [Keys(group_by)]
