import numpy as np
import pandas as pd
import pytest

from dtexp.data.copies import find_copies
from dtexp.data.leaks import telling_columns
from tests.tables import mixed, textbook


def copies_in(X, y):
    return find_copies(X, pd.factorize(np.asarray(y))[0], has_classes=True, always=False)


@pytest.mark.parametrize("n_columns", [1, 5])
def test_copies_of_measurements_are_found(n_columns):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(150, n_columns))), rng.integers(2, size=150)
    rows = rng.permutation(np.repeat(np.arange(150), rng.integers(1, 5, 150)))

    groups = copies_in(X.iloc[rows], y[rows])

    assert len(set(zip(groups, rows, strict=True))) == len(set(groups)) == 150


def test_an_oversampled_rare_class_and_a_table_pasted_twice_are_found():
    X, y = textbook("german_credit")
    oversampled = np.r_[np.flatnonzero(y == "good"), np.flatnonzero(y == "bad")[:15].repeat(4)]
    votes, party = textbook("vote")

    assert len(set(copies_in(X.iloc[oversampled], y.iloc[oversampled]))) == 715
    assert copies_in(pd.concat([votes] * 2), pd.concat([party] * 2)) is not None


def test_equal_rows_that_chance_explains_are_not_copies():
    rng = np.random.default_rng(0)
    coarse, city = pd.DataFrame(rng.integers(3, size=(3000, 6))), rng.integers(200, size=3000)
    by_city = pd.DataFrame(rng.normal(size=(200, 3))[city])

    assert copies_in(*textbook("vote")) is None
    assert copies_in(*textbook("iris")) is None
    assert copies_in(coarse, coarse[0] > 0) is None
    assert copies_in(pd.DataFrame({"city": city.astype(str)}), city % 2) is None
    assert copies_in(by_city, rng.random(3000) < 0.05) is None


@pytest.mark.parametrize("rate", [0.02, 0.4])
def test_a_column_recorded_after_the_outcome_is_named_and_no_other(rate):
    rng = np.random.default_rng(0)
    X, signal = mixed(0, 4000, n_classes=0)
    y = (signal > np.quantile(signal, 1 - rate)) ^ (rng.random(4000) < rate / 5)
    after = y & (rng.random(4000) < 0.95)
    X = X.assign(
        recovered=after * rng.uniform(1, 900, 4000),
        closed=pd.Series(pd.Timestamp("2024-01-01"), X.index).where(after),
        status=np.where(after, "written off", "open"),
        key=rng.integers(1500, size=4000).astype(str),
    )

    assert telling_columns(X, y.astype(int), True) == ["recovered", "closed", "status"]
    assert telling_columns(X.assign(fee=signal * 2), signal, False) == ["fee"]
