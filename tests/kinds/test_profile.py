import statistics
from collections import Counter

from analytics import close, mistakes, rows_through_savant, step_titles
from tables import COLUMNS, seeded_source


def expected_profile(rows, most=5):
    found = [(None, "row_count", len(rows), None)]
    for name, data_type in COLUMNS.items():
        values = [row[name] for row in rows if row[name] is not None]
        nulls = len(rows) - len(values)
        numbers = {
            "null_count": nulls,
            "null_percent": 100 * nulls / len(rows),
            "distinct_count": len(set(values)),
        }
        if data_type in ("integer", "number"):
            numbers |= {"min": min(values), "max": max(values), "sum": sum(values)}
            numbers |= {"avg": statistics.mean(values), "stddev": statistics.stdev(values)}
            numbers |= zip(
                ("p25", "p50", "p75"), statistics.quantiles(values, method="inclusive"), strict=True
            )
        found += [(name, metric, value, None) for metric, value in numbers.items()]
        if data_type in ("string", "date"):
            found += [(name, "min", None, min(values)), (name, "max", None, max(values))]
        if data_type != "number":
            counts = sorted(Counter(map(str, values)).items(), key=lambda pair: (-pair[1], pair[0]))
            found += [(name, "top_values", count, value) for value, count in counts[:most]]
    return close(dict(zip(("column_name", "metric", "value", "detail"), row, strict=True)) for row in found)


def test_each_column_gets_the_statistics_of_its_type(project, engine):
    rows = seeded_source(project, "rows", seed=3, count=42)
    project.node("profile.rows", "input: transform.rows")
    assert project.rows("profile.rows", "--engine", engine) == expected_profile(rows)


def test_savant_gets_steps_that_give_the_same_profile(project):
    rows = seeded_source(project, "rows", seed=4, count=23)
    project.node("profile.rows", "input: transform.rows\nmax_top_values: 2")
    assert rows_through_savant(project, "profile.rows") == expected_profile(rows, 2)


def test_the_columns_are_the_same_whatever_is_profiled(project):
    project.source("rows", {"value": "number", "Flag": "boolean", "a`b": "string"}, [(2.5, "true", "x")])
    project.node("profile.one", "input: source.rows\ncolumns: [value]")
    project.node("profile.all", "input: source.rows")
    one, every = project.rows("profile.one"), project.rows("profile.all")
    assert {"column_name": "value", "metric": "p75", "value": 2.5, "detail": None} in one
    assert {"column_name": "Flag", "metric": "top_values", "value": 1, "detail": "true"} in every
    assert {"column_name": "a`b", "metric": "distinct_count", "value": 1, "detail": None} in every


def test_a_profile_that_feeds_no_destination_is_not_built_and_is_no_change_in_diff(project):
    project.source("rows", {"Id": "integer"}, [(1,)])
    project.node("destination.report", "input: source.rows")
    before = step_titles(project)
    project.draft("profile.rows", "input: source.rows")
    project("apply", "--yes")
    assert step_titles(project) == before
    assert project("diff", "--format", "json").json["changes"] == []


def test_a_misspelt_column_is_reported_once(project):
    project.source("rows", {"Id": "integer"})
    project.node("profile.rows", "input: source.rows\ncolumns: [Idd]")
    project.node("rule.ok", "input: profile.rows\nchecks: [{metric: max, column: Id, max: 3}]")
    assert mistakes(project) == [("unknown-column", "profile.rows", 4)]
