"""A file like the training rows passes, and one that has moved is named."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import dtexp
from dtexp.analysis import drift
from dtexp.analysis.checks import Known, _rate_checks
from dtexp.analysis.drift import Shares
from dtexp.model.profile import Cases, Outcomes
from tests.tables import loan_book, mixed

pytestmark = pytest.mark.filterwarnings("ignore::dtexp.DtexpNotice")
BOOK = loan_book(0, 5000)
NUMBERS = ["income", "age", "used", "noise", "amount"]


def trained(folder, table, *settings):
    table.to_csv(folder / "train.csv", index=False)
    path, store = (folder / "train.csv").as_posix(), folder.as_posix()
    data = "dataset=file", f"dataset.path='{path}'", f"tracking.dir='{store}'"
    return dtexp.run(*data, *(("eval=none",) * ("eval=holdout" not in settings)), *settings).model


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("monitoring")


@pytest.fixture(scope="module")
def tree(folder):
    return trained(folder, BOOK, "dataset.special={bureau:[-999]}", "algo=distilled")


def alerts(model, rows, **options):
    return dtexp.monitor(model, rows, rows.get("outcome"), **options).alerts


def figure(found, measure, subject="", bin=""):
    checks = found.checks.set_index(["measure", "subject", "bin"]).sort_index()
    return checks.loc[[(measure, subject, bin)], "now"].item()


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        "algo=cart",
        "algo=c45",
        "algo=scorecard",
        "algo=forest algo.n_estimators=20 cutoff.share=0.1",
    ],
)
def test_files_like_the_training_rows_seldom_alert(folder, settings):
    model = trained(folder, BOOK, *settings.split())

    for n_rows, n_files in ((200, 40), (20_000, 3)):
        files = (loan_book([1, seed], n_rows) for seed in range(n_files))
        assert sum(len(alerts(model, rows)) > 0 for rows in files) <= 0.05 * n_files


@pytest.mark.parametrize("name", NUMBERS)
@pytest.mark.parametrize("change", ["shifted", "emptied", "rescaled"])
def test_a_changed_column_is_named_and_no_other(tree, name, change):
    rows = loan_book(1, 500).drop(columns="outcome")
    cells = rows[name]
    rows[name] = {"shifted": cells + cells.std() / 2, "emptied": np.nan, "rescaled": cells * 10}[
        change
    ]

    assert set(alerts(tree, rows).query("kind == 'column'").subject) == {name}


def test_a_new_unit_shows_in_a_small_file_though_most_cells_are_zero(tree):
    rows = loan_book(1, 200)

    assert set(alerts(tree, rows.assign(savings=rows.savings * 10)).subject) >= {"savings"}


def test_new_levels_and_a_code_that_spreads_are_named(tree):
    rows = loan_book(1, 1000)
    rows.loc[:99, "housing"] = "boat"
    rows.loc[:299, "bureau"] = -999

    found = alerts(tree, rows).query("kind == 'column'")

    assert set(found.subject) == {"housing", "bureau"}
    assert found.set_index("bin").now["(unseen levels)"] == 0.1


def test_a_rule_whose_hits_rise_from_2_to_7_percent_alerts(folder):
    def rows(seed, n_rows, share):
        rng = np.random.default_rng(seed)
        a, b, hit = rng.integers(2, size=n_rows), rng.random(n_rows), rng.random(n_rows) < share
        b = np.where(a == 1, np.where(hit, 0.99, 0.96 * b), b)
        return pd.DataFrame({"a": a, "b": b, "y": (a == 1) & hit})

    model = trained(folder, rows(0, 5000, 0.04))

    found = alerts(model, rows(1, 2500, 0.146)).query("kind == 'leaf'").nlargest(1, "excess")

    assert found[["before", "now"]].to_numpy()[0] == pytest.approx([0.02, 0.073], abs=0.01)


def test_its_figures_are_those_of_a_direct_calculation(tree):
    rows = loan_book(1, 3000).assign(age=lambda rows: rows.age + 2)
    weights, is_bad = np.random.default_rng(0).integers(1, 4, 3000), rows.outcome == "bad"
    scores = tree.answers(rows).p_bad
    edges = [-np.inf, *np.quantile(BOOK.age, np.arange(1, 10) / 10, method="inverted_cdf"), np.inf]
    old = pd.cut(BOOK.age, edges).value_counts(normalize=True, sort=False).to_numpy()
    new = np.bincount(pd.cut(rows.age, edges, labels=False), weights) / weights.sum()
    copies = scores.repeat(weights), is_bad.repeat(weights)

    found = dtexp.monitor(tree, rows, rows.outcome, weights)

    assert figure(found, "psi", "age") == pytest.approx((new - old) @ np.log(new / old))
    assert figure(found, "share", "income", "(missing)") == pytest.approx(
        np.average(rows.income.isna(), 0, weights)
    )
    assert figure(found, "roc_auc") == pytest.approx(
        roc_auc_score(is_bad, scores, sample_weight=weights)
    )
    assert figure(found, "ks") == pytest.approx(
        stats.ks_2samp(copies[0][copies[1]], copies[0][~copies[1]]).statistic
    )
    assert figure(found, "actual", "bad") == pytest.approx(copies[1].mean())
    assert figure(found, "expected", "bad") == pytest.approx(copies[0].mean())


def test_its_tests_agree_with_scipy():
    counts = np.array([[30, 50, 90, 30], [40, 35, 45, 10]])
    old, new = (Shares(own / own.sum(), own.sum()) for own in counts)
    two = np.array([[own[0], own[1:].sum()] for own in counts])
    ranks = (np.repeat(range(4), own) for own in counts)

    assert drift.chance_of_any_change(old, new) == pytest.approx(
        stats.chi2_contingency(counts, lambda_=0).pvalue
    )
    assert drift.chance_of_share(old.of_bin(0), new.of_bin(0)) == pytest.approx(
        stats.chi2_contingency(two, lambda_=0).pvalue
    )
    assert drift.chance_of_shift(old, new) == pytest.approx(
        stats.mannwhitneyu(*ranks, use_continuity=False).pvalue, rel=0.05
    )


def test_one_bad_month_is_found_among_good_ones(tree):
    rows = loan_book(1, 12_000, "2026-01-01")
    rows.loc[rows.applied.dt.month == 7, "used"] += 0.15

    found = dtexp.monitor(tree, rows, rows.outcome, by="applied")

    assert found.parts.rows.sum() == 24_000 and len(found.parts) == 13
    assert set(found.alerts.query("subject == 'used'").part) == {"2026-07"}


def test_segments_by_a_column_of_the_model_do_not_alert_for_differing(tree):
    assert alerts(tree, loan_book(1, 5000), by="housing").empty


def test_more_defaults_at_the_same_scores_alert_and_rows_with_no_outcome_do_not_count(tree):
    rows = loan_book(1, 4000)
    rows.loc[:299, "outcome"], rows.loc[2000:, "outcome"] = "bad", None

    found = alerts(tree, rows)

    assert found.measure.tolist() == ["actual"]
    assert found.now.item() == pytest.approx((rows.outcome[:2000] == "bad").mean())


@pytest.mark.parametrize("n_classes", [0, 3])
def test_a_model_fitted_in_python_takes_a_reference(n_classes):
    (X, y), (new, outcomes) = mixed(0, 2000, n_classes), mixed(1, 1000, n_classes)
    estimator = (dtexp.CARTClassifier if n_classes else dtexp.CARTRegressor)().fit(X, y)

    with pytest.raises(dtexp.DtexpError, match="reference"):
        dtexp.monitor(estimator, new)
    assert dtexp.monitor(estimator, new, outcomes, reference=X).alerts.empty
    moved = dtexp.monitor(estimator, new.assign(real=new.real + 1), reference=X)
    assert {"real", "leaf"} <= set(moved.alerts.subject)


def test_a_profile_does_not_grow_with_the_rows(folder):
    rows = [loan_book(2, n_rows) for n_rows in (1000, 20_000)]

    small, large = (trained(folder, own, "algo.max_depth=2").profile for own in rows)

    for profile in (small, large):
        assert max(each.n_bins for each in profile.columns) <= 33


def test_a_handful_of_rows_leaves_none_of_its_cells_in_the_profile(folder):
    profile = trained(folder, BOOK[:40][["used", "noise", "income", "outcome"]]).profile

    assert [(*each.edges, *each.values) for each in profile.columns] == [(), (), ()]


def test_the_model_alone_knows_its_test_scores_and_its_target(folder):
    model, rows = trained(folder, BOOK, "eval=holdout", "algo=scorecard"), loan_book(1, 2000)
    shuffled = rows.assign(outcome=rows.outcome.to_numpy()[::-1])

    for reference in (None, BOOK, rows.drop(columns="outcome")):
        assert dtexp.monitor(model, rows, reference=reference).alerts.empty
        found = dtexp.monitor(model.with_cutoff(0.2), shuffled, reference=reference)
        assert found.alerts.measure.tolist() == ["roc_auc"]


@pytest.mark.parametrize(("n_classes", "measure"), [(0, "rmse"), (2, "roc_auc"), (3, "accuracy")])
def test_a_references_outcomes_serve_where_there_was_no_test(n_classes, measure):
    learned, held, (X, y) = (mixed(seed, 1500, n_classes) for seed in range(3))
    estimator = (dtexp.CARTClassifier if n_classes else dtexp.CARTRegressor)().fit(*learned)

    assert dtexp.monitor(estimator, X, y, reference=held).alerts.empty
    assert measure in set(dtexp.monitor(estimator, X, y[::-1], reference=held).alerts.measure)
    with pytest.warns(dtexp.DtexpNotice, match=f"Not checked: .*{measure}"):
        dtexp.monitor(estimator, X, y[::-1], reference=held[0])


def test_fewer_unseen_levels_than_were_to_be_expected_are_no_alert(folder):
    learned = loan_book(0, 2000)
    learned.loc[:99, "housing"] = [f"h{at}" for at in range(100)]

    assert (
        alerts(trained(folder, learned, "algo.max_depth=1"), loan_book(1, 2000))
        .query("measure == 'share'")
        .empty
    )


def test_impossible_numbers_and_a_new_code_are_named(tree):
    rows = loan_book(1, 3000).replace({"bureau": {-999: -9999}})
    rows.loc[:89, "age"] = 999

    found = alerts(tree, rows).query("kind == 'column' and measure == 'share'").set_index("subject")

    assert found.now.to_dict() == {"age": 0.03, "bureau": (rows.bureau < 0).mean()}


def test_a_segment_whose_feed_has_another_unit_alerts(tree):
    rows = loan_book(1, 3000)
    rows.loc[rows.housing == "other", "income"] /= 10_000

    found = alerts(tree, rows, by="housing").query("part != '(all)'")

    assert found[["part", "subject"]].to_numpy().tolist() == [["other", "income"]]


def test_weights_that_undo_a_sampling_neither_add_evidence_nor_hide_the_positives(folder):
    def sampled(seed, n_rows):
        rows = loan_book(seed, n_rows).assign(w=lambda own: np.where(own.outcome == "bad", 1, 10))
        return rows[(rows.w == 1) | (rows.index % 10 == 0)]

    model = trained(
        folder,
        sampled(0, 8000),
        "eval=holdout",
        "algo=scorecard",
        "dataset.weight=w",
        "dataset.target=outcome",
    )
    worse = sampled(1, 8000)
    worse.iloc[::2, :-2] = worse.iloc[::2, :-2].to_numpy()[::-1]

    assert sum(len(alerts(model, sampled([2, seed], 700))) > 0 for seed in range(20)) <= 1
    assert "roc_auc" in set(alerts(model, worse).measure)


def test_sampling_weights_leave_a_rare_class_its_own_evidence():
    """200 hits are as sure as 200, however much the others weigh."""
    targets = np.repeat([1.0, 0.0], [200, 4000])
    cases = Cases(np.where(targets, 0.1, 1.0), are_counts=False)
    rate = 20 / 4020
    known = Known(
        targets, np.zeros(4200), targets * 0, cases, np.array([1 - rate / 1.5, rate / 1.5])
    )
    before = Outcomes((0.99, 0.01), (0.99, 0.01), 1e9)

    *_, check = _rate_checks("1", 1, known, before)

    assert check.p_value < 1e-5
