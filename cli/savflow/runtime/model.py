"""Fits, scores and applies a `model` node."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn import compose, ensemble, impute, linear_model, metrics, model_selection, preprocessing, tree
from sklearn.pipeline import make_pipeline

from savflow.runtime import tables
from savflow.runtime.protocol import NodeError, Reply, Request, quoted, warn

# For regression, and for classification.
_ESTIMATORS = {
    "linear": (linear_model.LinearRegression, lambda: linear_model.LogisticRegression(max_iter=1000)),
    "ridge": (linear_model.Ridge, linear_model.RidgeClassifier),
    "decision_tree": (tree.DecisionTreeRegressor, tree.DecisionTreeClassifier),
    "random_forest": (ensemble.RandomForestRegressor, ensemble.RandomForestClassifier),
    "gradient_boosting": (ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier),
}
_MOST_CATEGORIES = 100  # of one text feature; the rarer ones count as one


def run(request: Request, reply: Reply) -> dict[str, Any]:
    details = request["details"]
    table, classifies = tables.read(request["inputs"][0]), details["task"] == "classification"
    target = table[details["target"]]
    if classifies:
        encoded = target.combine_chunks().dictionary_encode()
        labels, target = encoded.dictionary, encoded.indices
    truth = target.to_numpy(zero_copy_only=False).astype(float)
    train, test = _split(truth, classifies, details)
    features, encoder = _features(table, details["features"])
    pipeline = make_pipeline(encoder, _estimator(classifies, details))
    with warnings.catch_warnings(record=True) as caught:
        pipeline.fit(features.iloc[train], truth[train])
    for each in caught:
        if each.category.__name__ == "ConvergenceWarning":
            warn(reply, "not-converged", "the model did not converge", "raise `max_iter` under `options`")

    predicted, name = pipeline.predict(features), details["prediction"]
    if classifies:
        table = table.append_column(name, labels.take(predicted.astype(int)))
        can_tell = hasattr(pipeline, "predict_proba")
        confidence = pipeline.predict_proba(features).max(axis=1) if can_tell else [None] * len(predicted)
        table = table.append_column(f"{name} Confidence", pa.array(confidence))
    else:
        table = table.append_column(name, pa.array(predicted))
    split: Any = np.full(len(predicted), "new", dtype=object)
    split[train], split[test] = "train", "holdout"
    scores = reply["scores"] = _scores(truth[test], predicted[test], classifies)
    return {
        "": table.append_column(f"{name} Split", pa.array(split)),
        "scores": pa.table({"Metric": list(scores), "Value": list(scores.values())}),
    }


def _split(truth: Any, classifies: bool, details: Mapping[str, Any]) -> tuple[Any, Any]:
    """Row numbers to fit on and to score on. Labels keep their shares, where each has rows enough."""
    known = np.flatnonzero(~np.isnan(truth))
    held = math.ceil(len(known) * details["holdout"])
    if len(known) - held < 2:
        message = f"too few rows have a `{details['target']}` to fit and score a model: {len(known)}"
        raise NodeError("too-few-rows", message, "give it more rows, or a smaller `holdout`")
    counts = np.unique(truth[known], return_counts=True)[1]
    stratified = classifies and counts.min() > 1 and len(counts) <= min(held, len(known) - held)
    train, test = model_selection.train_test_split(
        known, test_size=held, random_state=details["seed"], stratify=truth[known] if stratified else None
    )
    if classifies and len(np.unique(truth[train])) < 2:
        message = f"`{details['target']}` has one value in all the rows to fit on"
        raise NodeError("too-few-rows", message, "a classification needs rows with at least two labels")
    return train, test


def _features(table: Any, names: list[str]) -> tuple[Any, Any]:
    """The columns as numbers or text, and what encodes them. That learns from the training rows alone."""
    columns, text, numbers = {}, list[str](), list[str]()
    for position, name in enumerate(names):
        column, key = table[name], f"f{position}"
        is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
        if pa.types.is_temporal(column.type):
            column = pc.divide(column.cast(pa.timestamp("us")).cast(pa.int64()).cast("double", False), 864e8)
        columns[key] = column.fill_null("") if is_text else column.cast("double", False)
        (text if is_text else numbers).append(key)
    filled = impute.SimpleImputer(strategy="median", keep_empty_features=True)
    one_hot = preprocessing.OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=_MOST_CATEGORIES, sparse_output=False
    )
    scaled = make_pipeline(filled, preprocessing.StandardScaler())
    encoder = compose.ColumnTransformer([("numbers", scaled, numbers), ("text", one_hot, text)])
    return pa.table(columns).to_pandas(), encoder


def _estimator(classifies: bool, details: Mapping[str, Any]) -> Any:
    estimator = _ESTIMATORS[details["algorithm"]][classifies]()
    known = estimator.get_params()
    if unknown := [name for name in details["options"] if name not in known]:
        message = f"`{type(estimator).__name__}` has no option {quoted(unknown)}"
        raise NodeError("unknown-key", message, f"its options are {quoted(known)}")
    seeded = {"random_state": details["seed"]} if "random_state" in known else {}
    return estimator.set_params(**seeded | details["options"])


def _scores(truth: Any, predicted: Any, classifies: bool) -> dict[str, float]:
    if classifies:
        averaged = metrics.precision_recall_fscore_support(truth, predicted, average="macro", zero_division=0)
        scores = {"accuracy": metrics.accuracy_score(truth, predicted)}
        scores |= zip(("precision", "recall", "f1"), averaged, strict=False)
    else:
        scores = {"r2": metrics.r2_score(truth, predicted)} if len(truth) > 1 else {}
        scores["mae"] = metrics.mean_absolute_error(truth, predicted)
        scores["rmse"] = math.sqrt(metrics.mean_squared_error(truth, predicted))
    return {metric: float(score) for metric, score in scores.items()}
