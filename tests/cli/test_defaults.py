"""Tables that would mislead a run under its defaults."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dtexp
from tests.tables import assert_same_tree, cities, mixed, textbook

FILE = ("dataset=file", "dataset.path=data.csv")


def save(table):
    table.to_csv("data.csv", index=False)


@pytest.mark.slow
@pytest.mark.parametrize("algo", ["c45", "cart", "gbdt"])
def test_relative_weights_give_the_same_model_at_any_scale(workdir, algo):
    X, y = textbook("german_credit")

    def fitted(weights, *more):
        save(X.assign(w=weights, y=y))
        result = dtexp.run(*FILE, f"algo={algo}", "eval=holdout", "dataset.drop=[w]", *more)
        return result.model.trees[-1], result.score

    relative = "dataset.weight=w", "dataset.weight_kind=relative"
    for (one, score), (other, same) in [
        (fitted(1), fitted(1000, *relative)),
        (fitted(X.credit_amount, *relative), fitted(X.credit_amount / 7e5, "dataset.weight=w")),
    ]:
        assert_same_tree(one, other)
        assert score == pytest.approx(same)


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ([1, 10], "counts of cases"),
        ([0, 1, 3], "counts of cases"),
        ([0.5, 2], "relative"),
        ([1000], None),
    ],
)
def test_the_kind_of_weights_is_told_or_asked_for(cli, weights, expected):
    X, y = mixed(0, 60)
    save(X.assign(w=np.resize(weights, 60), y=y))

    screen = cli(*FILE, "dataset.weight=w", "eval=none", status=0 if expected else 2)

    assert (expected or "dataset.weight_kind=relative") in screen


def test_rules_follow_the_weights_and_weighted_counts_say_so(cli):
    table = pd.DataFrame({"x": [0] * 14 + [1] * 16, "y": ["bad"] * 10 + ["good"] * 20})
    save(table.assign(w=np.where(table.y == "bad", 1, 10)))
    common = *FILE, "dataset.target=y", "dataset.features=[x]", "prune=none", "eval=none"

    assert "[weighted bad: 50, good: 4]" in cli(*common, "algo.class_weight={bad:5}")
    cli(*common, "dataset.weight=w")

    rule = pd.read_csv(io.StringIO(cli("export", "last", "--format", "rules"))).iloc[0]
    assert (rule.train_rows, rule.train_positive_rate) == (14, 0.2)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["eval=cv", "eval=holdout", "eval.group=branch"])
def test_copies_of_noise_score_as_noise(workdir, how):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(150, 4))).add_prefix("x").assign(y=np.arange(150) % 2)
    save(pd.concat([table] * 3).assign(branch=np.arange(450) // 5))
    common = *FILE, "dataset.target=y", "dataset.drop=[branch]", "algo=forest", how

    result = dtexp.run(*common)

    assert result.score < 0.7 < 0.9 < dtexp.run(*common, "dataset.copies=apart").score
    assert "copies of others: 300" in "".join(result.notices)


def test_copies_that_chain_the_groups_into_one_are_refused(cli):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 4))).add_prefix("x").assign(y=np.arange(300) % 2)
    save(pd.concat([table] * 3).assign(client=rng.integers(200, size=900)))
    common = *FILE, "dataset.target=y", "eval=holdout", "eval.group=client"

    assert "dataset.copies=apart" in cli(*common, status=2)
    cli(*common, "dataset.copies=apart")


def test_test_rows_that_are_copies_of_training_rows_are_counted(cli):
    X, y = mixed(0, 200)
    save(X.assign(y=y)[:150])
    X.assign(y=y)[100:].to_csv("test.csv", index=False)

    assert "flatters the scores: 50." in cli(*FILE, "eval=file", "eval.path=test.csv")


def test_notices_name_a_telling_column_and_columns_of_many_levels(cli):
    X, y = cities(0, 1000, 300, effect=0)
    save(X.assign(recovered=y * X.x0.abs(), y=y))

    assert "'recovered' nearly gives the target" in cli(*FILE, "eval=none")
    for algo, words in {
        "cart": "no more than chance",
        "id3": "by chance",
        "c45": "by chance",
    }.items():
        screen = cli(*FILE, "dataset.drop=[recovered]", f"algo={algo}", "eval=none")
        assert f"{words}: 'city'" in screen
        assert "nearly" not in screen


def test_new_gaps_are_counted_when_scoring(cli):
    X, y = mixed(0, 200)
    save(X.assign(y=y))
    X.assign(real=None).to_csv("new.csv", index=False)
    cli(*FILE, "eval=none")

    cli("predict", "last", "new.csv")

    assert "next to none in training: 200 in 'real'" in cli.notices


def test_how_a_file_was_read_is_shown_and_logged(cli, workdir):
    Path("data.csv").write_text("x;n;y\n1,5;-999;a\n2,5;3;b\n3,5;4;a\n")

    screen = cli(*FILE, "eval=none", "dataset.missing={n:[-999]}")

    assert all(part in screen for part in ("semicolons", "decimal comma: x", "1 gaps by"))
    columns = pd.read_csv(next(workdir.glob("runs/artifacts/*/artifacts/columns.csv")))
    assert (columns.how[0], "semicolons" in columns.file[0]) == ("decimal comma", True)
    Path("new.csv").write_text("x,n\n1.5,-1\n")
    cli("predict", "last", "new.csv", "dataset.missing={n:[-1,-2]}", "dataset.header_row=1")


def test_leave_one_out_can_be_asked_for_on_ten_rows(cli):
    assert "10-fold cross-validation" in cli("dataset=debt", "eval.folds=10")
    assert "10-fold cross-validation" in cli("rerun", "last")
    assert "3-fold cross-validation" in cli("dataset=debt")
    assert "3-fold cross-validation" in cli("rerun", "last")


def test_boosting_on_ten_rows_names_what_stops_it_and_takes_no_limit_on_depth(cli):
    given = "algo.max_depth=null", "algo.n_estimators=100", "algo.learning_rate=0.1"

    assert "algo.min_samples_leaf=20" in cli("dataset=debt", "algo=gbdt", *given)


def test_an_estimator_that_refuses_its_settings_gives_a_message(cli):
    estimator = "algo.estimator=sklearn.linear_model.LogisticRegression"

    message = cli("algo=sklearn", estimator, "algo.params={solver:lbfgs,dual:true}", status=2)

    assert "refuses algo.params" in message
