import random

import pytest

from python_files import column_types, run_error
from runs import run

COLUMNS = {
    "Size": "integer",
    "Region": "string",
    "Day": "date",
    "Price": "number",
    "Code": "string",
    "Noise": "integer",
}
PRICE = "input: source.homes\ntask: regression\ntarget: Price\nfeatures: [Size, Region, Day]\n"


@pytest.fixture
def homes(project):
    chance = random.Random(1)
    rows = []
    for size in range(100):
        region = chance.choice(["north", "south", ""])
        price, day = 3 * size + 50 * (region == "north"), chance.choice(["2025-01-31", "2025-02-28", ""])
        rows.append((size, region, day, price, "01" if size < 50 else "02", chance.randrange(2)))
    project.source("homes", COLUMNS, [*rows, (200, "south", "", "", "", "")])
    return project


@pytest.mark.parametrize(("options", "status"), [("{}", "cached"), ("{random_state: null}", "ran")])
def test_a_model_is_cached_unless_its_seed_is_taken_away(homes, options, status):
    homes.node("model.price", f"{PRICE}algorithm: random_forest\noptions: {options}")
    homes("run")
    assert run(homes)["model.price"]["status"] == status


def test_a_regression_is_scored_on_held_out_rows_and_predicts_every_row(homes):
    homes.node("model.price", PRICE + "thresholds: {r2: 0.99, mae: 0.01}")
    first = run(homes)["model.price"]
    assert first["scores"]["r2"] == pytest.approx(1)
    assert run(homes)["model.price"] == first | {"status": "cached"}
    assert "held-out rows score r2 1" in homes("run").out
    rows = homes.rows("price")
    splits = [row["Prediction Split"] for row in rows]
    assert [splits.count(split) for split in ("train", "holdout", "new")] == [80, 20, 1]
    assert rows[-1]["Prediction"] == pytest.approx(600)
    assert [row["Metric"] for row in homes.rows("model.price.scores")] == ["r2", "mae", "rmse"]


def test_a_classification_keeps_its_labels_and_is_the_same_for_one_seed(homes):
    keys = (
        "input: source.homes\ntask: classification\ntarget: Code\nfeatures: [Size]\nalgorithm: random_forest"
    )
    homes.node("model.code", f"{keys}\noptions: {{n_estimators: 5}}\nprediction: Guess")
    rows = homes.rows("code")
    assert (rows[0]["Guess"], rows[-1]["Guess"], rows[0]["Guess Confidence"]) == ("01", "02", 1)
    assert column_types(homes, "code")["Guess"] == "string"
    homes("run", "--full")
    assert homes.rows("code") == rows


def test_a_model_that_only_memorises_misses_its_threshold_and_nothing_is_written(homes):
    keys = (
        "input: source.homes\ntask: classification\ntarget: Noise\nfeatures: [Size]\nalgorithm: decision_tree"
    )
    homes.draft("model.noise", f"{keys}\nthresholds:\n  accuracy: 0.95")
    homes.draft("destination.out", "input: model.noise\nfile: out.csv")
    assert "warning[threshold-missed]" in homes("dry-run").out
    homes("apply", "--yes")
    error = run_error(homes)
    assert (error["code"], error["line"]) == ("threshold-missed", 9)
    assert not list(homes.root.glob("target/dev/*/*.csv"))


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("target: Price", "target: Code", "type-mismatch"),
        ("regression", "classification", "type-mismatch"),
        ("Size,", "Sise,", "unknown-column"),
        ("Size,", "price,", "invalid-value"),
        ("task:", "thresholds: {accuracy: 0.9}\ntask:", "invalid-value"),
        ("task:", "prediction: Noise\ntask:", "column-exists"),
        ("task:", "holdout: 20\ntask:", "invalid-value"),
    ],
)
def test_mistakes_are_found_without_running(homes, old, new, code):
    homes.node("model.price", PRICE.replace(old, new))
    assert homes.codes() == [code]


def test_later_nodes_are_checked_against_the_prediction(homes):
    homes.node("model.price", PRICE)
    homes.node("filter.high", 'input: model.price\nwhere: Prediction > 1 AND `Prediction Split` = "new"')
    assert homes.diagnostics() == []


@pytest.mark.parametrize(
    ("keys", "code"), [("holdout: 0.999", "too-few-rows"), ("options: {depth: 1}", "unknown-key")]
)
def test_what_only_fitting_can_find_is_named(homes, keys, code):
    homes.node("model.price", PRICE + keys)
    assert run_error(homes)["code"] == code
