"""The YAML files, the typed settings and the estimators stay in step."""

import inspect

import pytest
import yaml

import dtexp
from dtexp.config.composing import compose
from dtexp.config.parsing import CONF
from dtexp.registry import ALGORITHMS, CRITERIA, DATASETS, PRUNERS
from dtexp.settings.checking import parameters
from dtexp.settings.run import EVALUATIONS, RunSettings, Tracking

OWNERS = {
    **{
        f"algo/{name}": ALGORITHMS.get(name).settings
        for name in ["id3", "c45", "cart", "forest", "gbdt", "mlp", "majority", "sklearn"]
    },
    **{f"prune/{name}": PRUNERS.get(name).settings for name in PRUNERS},
    **{f"dataset/{name}": DATASETS.get(name).settings for name in DATASETS},
    **{f"eval/{name}": owner for name, owner in EVALUATIONS.items()},
}


def defaults(owner):
    def as_yaml(default):
        return (
            "???"
            if default is inspect.Parameter.empty
            else list(default)
            if isinstance(default, tuple)
            else default
        )

    return {name: as_yaml(each.default) for name, each in parameters(owner).items()}


def with_shared(path):
    content = yaml.safe_load(path.read_bytes())
    for name in content.get("defaults", ()):
        if isinstance(name, str) and name != "_self_":
            shared = with_shared(CONF / "shared" / f"{name.removeprefix('/shared/')}.yaml")["algo"]
            assert not shared.items() & content["algo"].items()
            content["algo"] = shared | content["algo"]
    return content


@pytest.mark.parametrize("option", OWNERS)
def test_yaml_has_each_setting_with_its_default(option):
    group, name = option.split("/")
    content = with_shared(CONF / f"{option}.yaml")

    expected = {
        key: value
        for key, value in defaults(OWNERS[option]).items()
        if group != "algo" or key not in ALGORITHMS.get(name).supplied
    }
    assert content.get("algo", content) == {"name": name, **expected}


def test_top_level_defaults():
    config = compose([])

    assert (vars(config.run), vars(config.tracking)) == (defaults(RunSettings), defaults(Tracking))
    assert {path.stem for path in (CONF / "criterion").iterdir()} <= {"auto", *CRITERIA}


@pytest.mark.parametrize(
    ("algo", "estimator"),
    [("id3", dtexp.ID3Classifier), ("c45", dtexp.C45Classifier), ("cart", dtexp.CARTClassifier)],
)
def test_an_algorithm_brings_its_estimators_criterion_and_pruner(algo, estimator):
    config = compose([f"algo={algo}"])

    assert (config.criterion.name.replace("auto", "gini"), config.prune.name) == (
        estimator().criterion,
        estimator().prune,
    )


def test_overrides_win_in_any_order():
    for overrides in (
        ["algo=c45", "prune=pep", "criterion=gini"],
        ["criterion=gini", "prune=pep", "algo=c45"],
    ):
        config = compose(overrides)
        assert (config.criterion.name, config.prune.name, config.prune.settings) == (
            "gini",
            "pep",
            {"z": 1, "count_empty": False},
        )


@pytest.mark.parametrize(
    "text",
    [
        "好瓜",
        "my dir/数据 (1)[新].csv",
        "a,b",
        "1e3",
        "true",
        "${x}",
        "O'Neil",
        '月收入 "税后"',
        "<=50K",
        "C:\\data\\",
        "a\\'b",
        "{k:v}",
        "\\${x}",
    ],
)
def test_text_is_taken_as_typed(text):
    settings = compose(
        ["dataset=file", f"dataset.path={text}", f"dataset.target={text}"]
    ).dataset.settings

    assert (settings["path"], settings["target"]) == (text, text)


def test_lists_and_mappings_take_chinese_and_brackets():
    config = compose(
        [
            "dataset.features=[收入[元],收入(元), 年 龄,'a,b']",
            "algo.cost_matrix={坏:{好:5}}",
            "algo.class_weight={<=50K:2}",
        ]
    )

    assert config.dataset.settings["features"] == ["收入[元]", "收入(元)", "年 龄", "a,b"]
    assert config.algo.settings["cost_matrix"] == {"坏": {"好": 5}}
    assert config.algo.settings["class_weight"] == {"<=50K": 2}
