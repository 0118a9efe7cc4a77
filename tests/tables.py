"""Tables for tests, and short ways to look at trees."""

import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dtexp.data import builtin
from dtexp.export.conditions import condition_into

ROOT = Path(__file__).parents[1]


def textbook(name):
    source = getattr(builtin, name)()
    return source.table.drop(columns=source.target), source.table[source.target]


def mixed(seed, n_rows=80, n_classes=2, gaps=0.0):
    """Numbers with and without repeats, and text. With no classes, the target is a number."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "real": rng.normal(size=n_rows),
            "count": rng.integers(5, size=n_rows).astype(float),
            "colour": rng.choice(list("abcde"), n_rows),
            "flag": rng.choice(["off", "on"], n_rows),
            "noise": rng.normal(size=n_rows).round(1),
        }
    )
    signal = X.real + 0.4 * X["count"] + X.colour.isin(["b", "d"]) + rng.normal(size=n_rows)
    y = pd.qcut(signal, n_classes, labels=False) if n_classes else signal
    return X.mask(rng.random(X.shape) < gaps), y.to_numpy()


def outline(tree, node=0):
    """A leaf's class, or a dict from each branch's condition to its outline."""
    if tree.is_leaf[node]:
        return tree.schema.classes[tree.label[node]]
    return {
        condition_into(tree, child).text(): outline(tree, child) for child in tree.children(node)
    }


def paths(tree):
    """Each node, keyed by the branches that lead to it."""
    found = [((), 0)]
    for path, node in found:
        found += [((*path, branch), child) for branch, child in enumerate(tree.children(node))]
    return dict(found)


def leaf_paths(tree):
    return {path for path, node in paths(tree).items() if tree.is_leaf[node]}


def assert_same_tree(one, other):
    for field in ("kind", "feature", "threshold", "n_children", "gap_branch"):
        np.testing.assert_array_equal(one.splits[field], other.splits[field])
    np.testing.assert_allclose(one.value, other.value, atol=1e-9)
    np.testing.assert_allclose(one.estimate, other.estimate, atol=1e-9)


def cells(data):
    """A data set's table as lists, with None for a gap."""
    return data.table.astype(object).where(data.table.notna(), None).to_dict("list")


def cities(seed, n_rows, n_levels, effect, offset=-1.0, n_classes=2):
    """Five numbers, and a city whose own effect on the log odds has that deviation."""
    rng, width = np.random.default_rng(seed), n_classes if n_classes > 2 else 1
    X, city = rng.normal(size=(n_rows, 5)), rng.integers(n_levels, size=n_rows)
    scores = X @ rng.normal(0, 0.4, (5, width)) + effect * rng.normal(size=(n_levels, width))[city]
    y = scores[:, 0] + offset + rng.logistic(size=n_rows)
    if n_classes:
        y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1) if width > 1 else (y > 0) * 1
    return pd.DataFrame(X).add_prefix("x").assign(city=[f"c{each}" for each in city]), y


def estimates(estimator, X):
    model = estimator.model_
    return model.estimate(model.encode(X), estimator.n_jobs)


def assert_same_answers(found, expected):
    """Not every scorer gives a leaf, a score or a rule, and SQL names it as a working column."""
    tags = ("leaf", "score", "rule")
    found = found.assign(**{tag: found[f"dtexp_{tag}"] for tag in tags if f"dtexp_{tag}" in found})
    for name in expected.columns.drop([tag for tag in tags if tag not in found], errors="ignore"):
        cells = found[name].astype(int) if name in tags else found[name]
        assert cells.tolist() == pytest.approx(expected[name].tolist(), abs=1e-9), name


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands_of(page):
    script = "".join(blocks(page, "sh")).replace("\\\n", "")
    return re.findall(r"(?:^|python -m |bin/)dtexp (?!ui)(.*)$", script, re.M)


def status_of(command):
    """The exit code that a command's comment announces."""
    return int((re.findall(r"# exits with (\d)", command) or [0])[0])


def loan_book(seed, n_rows, start="2025-01-01", days=360):
    """Made-up loans: skewed, whole, mostly zero and coded numbers, gaps, and rare levels."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "applied": pd.Timestamp(start) + pd.to_timedelta(rng.integers(days, size=n_rows), "D"),
            "income": rng.lognormal(8, 0.6, n_rows).round(-1),
            "age": rng.integers(20, 70, n_rows),
            "late": rng.poisson(0.4, n_rows),
            "used": rng.beta(2, 3, n_rows).round(3),
            "bureau": np.where(
                rng.random(n_rows) < 0.06, -999, rng.normal(650, 60, n_rows).round()
            ),
            "savings": (rng.random(n_rows) < 0.15) * rng.lognormal(7, 1, n_rows).round(),
            "noise": rng.normal(size=n_rows).round(2),
            "phone": rng.integers(2, size=n_rows),
            "housing": rng.choice(
                ["own", "rent", "family", "other"], n_rows, p=[0.4, 0.4, 0.19, 0.01]
            ),
            "city": [f"c{each}" for each in rng.zipf(1.4, n_rows) % 500],
            "amount": 100 * rng.integers(5, 200, n_rows),
        }
    )
    risk = (
        0.6 * rows.late + 2 * rows.used - 0.8 * np.log(rows.income) + 0.4 * (rows.housing == "rent")
    )
    risk += (
        3.6 + np.where(rows.bureau < 0, 0.5, (650 - rows.bureau) / 90) + rng.logistic(size=n_rows)
    )
    return rows.assign(
        income=rows.income.mask(rng.random(n_rows) < 0.08),
        outcome=np.where(risk > 0, "bad", "good"),
    )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
