"""One run, from the command line to the store."""

import io
import re
import shutil
import socket
import subprocess
import sys
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest
import yaml

import dtexp
from dtexp.settings.datasets import SHIPPED
from dtexp.tracking.reading import artifact, find_run
from tests.tables import ROOT, mixed


def last(store, name=None):
    run = find_run(store, "last")
    return artifact(store, run, name) if name else run


def test_the_headline_run_is_shown_and_logged(cli, store, workdir):
    screen = cli("algo=c45", "prune=pep")

    run = last(store)
    assert "359 leaves before pruning, 113 after" in screen
    assert len(screen.splitlines()) < 36
    assert (run.info.run_name, run.info.status) == ("german_credit-c45-pep", "FINISHED")
    assert (
        run.data.params.items()
        >= {
            "algo": "c45",
            "criterion": "gain_ratio",
            "prune.z": "1.0",
            "dataset.positive": "bad",
            "metric": "roc_auc",
        }.items()
    )
    folds, steps = (pd.read_csv(last(store, name)) for name in ("folds.csv", "pruning.csv"))
    for name in ("accuracy", "balanced_accuracy", "f1_macro", "roc_auc", "ks", "log_loss", "brier"):
        assert [run.data.metrics[f"test/{name}{end}"] for end in ("", "_std")] == pytest.approx(
            [folds[name].mean(), folds[name].std()]
        )
    history = store.client.get_metric_history(run.info.run_id, "tree_by_step/leaves")
    assert [point.value for point in history] == steps.leaves.tolist()
    assert dtexp.load(last(store, "model.json")).tree_.n_leaves == run.data.metrics["tree/leaves"]
    assert (
        run.inputs.dataset_inputs[0].dataset.digest
        == yaml.safe_load(last(store, "config.yaml").read_bytes())["data_digest"]
    )
    assert [path.name for path in workdir.iterdir()] == ["runs"]


def test_python_scores_are_those_of_fitting_each_fold_by_hand(workdir):
    result = dtexp.run("dataset=vote", "algo=c45", "prune=pep")

    X, y = result.job.data.features, result.job.data.target
    model = dtexp.C45Classifier(prune="pep")
    scores = [
        model.fit(X.iloc[a], y.iloc[a]).score(X.iloc[b], y.iloc[b])
        for a, b in result.job.plan.splits
    ]
    assert result.metrics["test/accuracy"] == pytest.approx(np.mean(scores))


@pytest.mark.parametrize("name", [*SHIPPED, "synthetic"])
def test_every_built_in_set_runs(cli, name):
    assert f"{name}-cart-ccp_shrink" in cli(f"dataset={name}", "eval.folds=3")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("prune=pepp", "Unknown prune 'pepp'. Did you mean 'pep'?"),
        ("prune=null", "chooses no prune"),
        ("~prune", "prune"),
        ("algo.maxdepth=3", "Did you mean 'algo.max_depth'?"),
        ("+algo.maxdepth=3", "Did you mean 'algo.max_depth'?"),
        ("+sed=3", "Did you mean 'seed'?"),
        ("algo.max_depth=-1", "algo.max_depth=-1 is not valid. Expected int >= 0."),
        ("algo.max_depth=3.5", "algo.max_depth=3.5 is not valid"),
        ("prune.name=pep", "Write prune=pep"),
        ("algo=id3,c45", "add -m"),
        ("-m algo.max_depth=2,-1", "algo.max_depth=-1 is not valid"),
        ("-m prune=mep,pep prune.alpha=0.1", "Unknown setting 'prune.alpha'"),
        ("predikt last", "Did you mean 'predict'?"),
        ("dataset=file", "dataset.path is required"),
        ("dataset=file dataset.path=无.csv", "There is no file '无.csv'"),
        ("dataset=file dataset.path=data.csv dataset.target=labl", "Did you mean 'label'?"),
        ("dataset=diabetes prune=pep", "prune=pep does not suit regression"),
        ("dataset=diabetes algo=c45", "algo=c45 does not suit regression"),
        ("dataset=iris metric=ks", "metric=ks does not suit"),
        ("algo=forest prune=pep", "means nothing for algo=forest"),
        ("algo=gbdt criterion=gini", "its splits follow algo.loss"),
        ("algo=gbdt algo.loss=huber", "does not suit classification"),
        ("algo=sklearn algo.estimator=os.system", "not a scikit-learn estimator"),
        ("algo.class_weight={baad:5}", "Did you mean 'bad'?"),
        ("algo.class_weight=[1,5]", "must be 'balanced' or a weight for each class"),
        ("algo.class_weight={bad:{good:5}}", "must be 'balanced' or a weight for each class"),
        ("algo.cost_matrix={bad:5}", "is not valid"),
        ("algo.class_weight=heavy", "must be 'balanced'"),
        ("dataset.drop={age:1}", "is not a plain list"),
        ("dataset=file dataset.path=data.csv dataset.missing=[[-999]]", "is not a plain list"),
        ("dataset=file dataset.path=data.csv dataset.missing=[-999", "is not a plain list"),
        ("dataset=file dataset.path=data.csv dataset.missing=x:[-999]", "is not a plain list"),
        ("dataset=file dataset.path=data.csv dataset.missing={x:{y:1}}", "cannot be read"),
        ("dataset.weight_kind=count", "set dataset.weight"),
        ("algo=sklearn algo.estimator=sklearn.svm.SVC algo.params={C:-1}", "algo.params: The 'C'"),
        ("algo=sklearn algo.estimator=sklearn.svm.SVC algo.params={D:1}", "algo.params"),
        ("algo=id3 algo.many_levels=guarded", "needs algo.categorical=subset"),
        ("plugins=[absent]", "'absent' cannot be imported"),
    ],
)
def test_a_mistake_gets_one_message_and_no_run(cli, store, workdir, arguments, message):
    (workdir / "data.csv").write_text("x,label\n1,a\n5,b\n")

    error = cli(*arguments.split(), status=2)

    assert message in error
    assert len(error.splitlines()) <= 2
    assert not store.search()


@pytest.mark.parametrize("flags", [[], ["-m", "seed=1,2"]])
def test_an_unreachable_server_is_told_without_its_password(cli, workdir, flags):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        error = cli(
            f"tracking.uri=http://me:s3cret@127.0.0.1:{closed.getsockname()[1]}", *flags, status=2
        )

    assert "does not answer" in error
    assert "s3cret" not in error
    assert not [
        path for path in workdir.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()
    ]


@pytest.mark.parametrize(
    ("problem", "status"), [(KeyboardInterrupt, "KILLED"), (MemoryError, "FAILED")]
)
def test_a_run_that_does_not_end_well_is_not_finished(cli, store, monkeypatch, problem, status):
    def fail(*_):
        raise problem

    monkeypatch.setattr("dtexp.tracking.logged.write_artifacts", fail)

    cli("dataset=loan", status=130 if status == "KILLED" else 2)

    assert [run.info.status for run in store.search()] == [status]


def test_notices(cli, store, workdir):
    pd.DataFrame({"x": np.arange(13) / 2, "y": [0] * 6 + [1] * 6 + [2]}).to_csv(
        "rare.csv", index=False
    )
    pd.DataFrame({"x": [0] * 10 + [1] * 10, "y": ["good"] * 17 + ["bad"] * 3}).to_csv(
        "flat.csv", index=False
    )

    rare = cli("dataset=file", "dataset.path=rare.csv", "eval.folds=3", "prune=none")
    assert "Class 2: fewer rows than folds" in rare
    assert "pooled" in rare
    assert np.isfinite(last(store).data.metrics["test/log_loss"])
    for prune in ("pep", "ebp", "ccp", "rep", "mep"):
        assert "use prune=ccp_shrink" in cli(
            "dataset=file", "dataset.path=flat.csv", f"prune={prune}", "eval=none"
        )
    assert "discretised on the training rows" in cli("dataset=watermelon3", "algo=id3")
    assert "allows 3 folds, not 10" in cli("dataset=debt")


def test_time_group_and_file_evaluation(cli, store):
    X, y = mixed(0, 240, gaps=0.1)
    table = X.assign(
        month=pd.date_range("2024-01-01", periods=12, freq="MS").repeat(20),
        client=np.arange(240) // 3,
        w=2,
        y=y,
    )
    table.to_csv("all.csv", index=False)
    table[:180].to_csv("past.csv", index=False)
    table[180:].to_csv("future.csv", index=False)
    common = [
        "dataset=file",
        "dataset.features=[real,count,colour]",
        "prune=pep",
        "dataset.weight=w",
        "dataset.weight_kind=count",
    ]

    assert "60 test rows from 2024-10-01 on" in cli(
        *common, "dataset.path=all.csv", "eval=time", "eval.column=month"
    )
    by_time, rules = last(store).data.metrics, pd.read_csv(last(store, "rules.csv"))
    cli(*common, "dataset.path=past.csv", "eval=file", "eval.path=future.csv")

    assert last(store).data.metrics["test/roc_auc"] == by_time["test/roc_auc"]
    assert (rules.train_rows.sum(), rules.test_rows.sum()) == (180, 60)
    assert "2 × 10-fold grouped" in cli(
        *common, "dataset.path=all.csv", "eval.group=client", "eval.repeats=2"
    )


def test_a_cost_matrix_lowers_the_cost_that_it_scores(workdir):
    plain = dtexp.run("eval=holdout")
    costly = dtexp.run("eval=holdout", "algo.cost_matrix={bad:{good:5}}", "metric=cost")

    confusion = plain.predictions.confusion()
    assert costly.score < (5 * confusion[0, 1] + confusion[1, 0]) / confusion.sum()


def test_peoples_text_stays_text(cli, store):
    names = ['月收入 "税后"', "收入[元]", "收入(元)", "${x}"]
    levels = ["O'Neil", "甲<乙>&", "[red]", "=1+1"]
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.choice(levels, (60, 4)), columns=names)
    table["=y"] = np.where(table["${x}"].isin(levels[:2]), "<=50K", ">50K")
    table.to_csv("客户 (1).csv", index=False)

    screen = cli(
        "dataset=file",
        "dataset.path=客户 (1).csv",
        "dataset.target==y",
        "dataset.positive=<=50K",
        "algo=id3",
        f"dataset.features=[{','.join(names)}]",
    )

    picture = "".join(ET.parse(last(store, "tree.svg")).getroot().itertext())
    for text in (
        screen,
        picture,
        last(store, "tree.txt").read_text("utf-8"),
        cli("export", "last", "--format", "dot").replace("&amp;", "&"),
    ):
        assert all(f"${{x}} = {level}" in text for level in levels)
    assert yaml.safe_load(last(store, "config.yaml").read_bytes())["dataset"]["features"] == names
    assert last(store).data.params["dataset.positive"] == "<=50K"
    scored = pd.read_csv(io.StringIO(cli("predict", "last", "客户 (1).csv")))
    assert scored.columns.tolist() == [*names, "'=y", "prediction", "p_<=50K", "p_>50K", "leaf"]
    assert set(scored["${x}"]) == {*levels[:3], "'=1+1"}


@pytest.mark.slow
def test_a_plugins_methods_are_sweepable_and_need_trust_to_run_again(spawn):
    examples = ROOT / "docs" / "examples"

    def output(*arguments):
        return spawn(*arguments).communicate()[0]

    swept = output(
        "--config-dir",
        examples,
        "plugins=[my_methods]",
        "-m",
        "dataset=iris",
        "prune=pep,min_saving",
        "criterion=gini,root_gini",
        "eval.folds=3",
    )

    assert "4 finished" in swept
    assert "add --trust" in output("rerun", "last")
    # The root's impurity is the square root of 2/3.
    run = re.search(r"root_gini +pep .* (\w{8})$", swept, re.MULTILINE)[1]
    assert "impurity 0.816497" in output("explain", run, "--trust", "--config-dir", examples)


def test_a_moved_store_keeps_its_artifacts_and_takes_new_runs(cli, workdir):
    cli("dataset=loan")
    moved = "移动 %20#" + "?" * (sys.platform != "win32")
    shutil.copytree("runs", moved)
    shutil.rmtree("runs/artifacts")

    assert "Split on house" in cli("explain", "last", f"tracking.dir={moved}")
    cli("dataset=loan", f"tracking.dir={moved}")

    assert len(list((workdir / moved).glob("artifacts/*/artifacts/tree.svg"))) == 2
    assert not (workdir / "runs" / "artifacts").exists()


def test_a_deleted_experiment_gets_a_way_forward(cli, store):
    store.client.delete_experiment(store.client.create_experiment("old"))

    assert "mlflow experiments restore" in cli("tracking.experiment=old", status=2)


def test_help_lists_the_options_and_imports_nothing_heavy(cli):
    program = (
        "import sys; from dtexp.cli import dispatch; dispatch(['-h']); dispatch(['seed=-1']); "
        "sys.exit('numpy' in sys.modules)"
    )

    assert "c45_textbook" in cli("--help")
    subprocess.run([sys.executable, "-Xutf8", "-c", program], capture_output=True, check=True)


def test_hydras_own_help_is_shown(spawn):
    assert "--multirun" in spawn("--hydra-help").communicate(timeout=60)[0]
