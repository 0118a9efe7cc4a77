"""Chinese: the catalogue is whole, it reaches every output, and programs and keys stay the same."""

import html
import re
import string
from pathlib import Path

import openpyxl
import pandas as pd
import polib
import pytest

import dtexp
from dtexp.language import CATALOGUES, LANGUAGES, language
from dtexp.registry import PRUNERS
from dtexp.settings.run import METRICS
from tests.messages import messages
from tests.report.samples import report_of, write_loans

QUICK = "eval.folds=3"
# Names of methods, programs and units, and the words of commands.
UNTRANSLATED = {
    *(
        "dtexp",
        "MLflow",
        "CART",
        "ROC",
        "AUC",
        "RMSE",
        "MAE",
        "PSI",
        "MDL",
        "WoE",
        "Brier",
        "Shapley",
    ),
    *(
        "Wilcoxon",
        "Holm",
        "alpha",
        "utf",
        "http",
        "loans",
        "later",
        "gini",
        "cart",
        "gbdt",
        "forest",
        "rules",
    ),
    *(
        "scorecard",
        "distilled",
        "iris",
        "wine",
        "algo",
        "prune",
        "prediction",
        "leaf",
        "score",
        "rule",
    ),
    *METRICS,
    *PRUNERS,
}


def fields(text):
    return sorted((name, spec) for _, name, spec, _ in string.Formatter().parse(text) if name)


@pytest.mark.parametrize("code", LANGUAGES[1:])
def test_every_message_is_translated_with_its_placeholders(code):
    entries = polib.pofile(CATALOGUES / f"{code}.po").translated_entries()
    translations = {own.msgid: own.msgstr or own.msgstr_plural[0] for own in entries}

    assert {own.msgid: own.msgid_plural or None for own in entries} == messages()
    for message, translation in translations.items():
        assert set(fields(translation)) == set(fields(message)), message
        for code_word in re.findall(r"`[^`]+`|--\w+|\w+\.csv|\w+\.\w+=", message):
            assert code_word in translation, message


def english_in(text):
    """Words that are no setting, command, file or name."""
    text = re.sub(
        r"`[^`]*`|dtexp export.*|[\w-]*[-_./=][\w./=:?#&-]+|\b[0-9a-f]{8,}\b", " ", text, flags=re.A
    )
    return set(re.findall(r"[A-Za-z]{3,}", text)) - UNTRANSLATED


def text_of(page):
    source = re.sub(r"(?s)<(style|script)>.*?</\1>", "", page.read_text("utf-8"))
    source = re.sub(r'(?s)<script type="application/json".*?</script>', "", source)
    return html.unescape(re.sub(r"<[^>]*>", " ", source))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n_classes", "settings"),
    [
        (2, f"{QUICK} dataset.weight=权重 dataset.amount=金额 cutoff.share=0.2"),
        (2, "algo=c45 eval=time eval.column=开户日期 eval.windows=2"),
        (3, "algo=id3 prune=rep eval=holdout"),
        (2, "algo=c45 prune=pep eval=none"),
        (2, "prune=mep eval=none algo.missing=surrogate"),
        (0, "algo=distilled eval=holdout"),
        (2, "algo=scorecard eval=holdout"),
        (2, f"algo=rules {QUICK}"),
        (2, "algo=gbdt algo.n_estimators=5 eval=holdout"),
        (0, "algo=forest algo.n_estimators=5 eval=holdout"),
    ],
)
def test_no_english_is_left_in_what_a_chinese_reader_gets(cli, monkeypatch, n_classes, settings):
    monkeypatch.setenv("DTEXP_LANG", "zh_CN.UTF-8")
    write_loans("chinese", 900, n_classes, 1, "later.csv", shift=1.0)

    def said(*arguments, **options):
        return cli(*arguments, **options) + cli.notices

    screen = said(*write_loans("chinese", 400, n_classes), *settings.split())
    texts = [screen, text_of(report_of(screen)), said("explain", "last", "later.csv", "--row", 1)]
    if not re.search("scorecard|rules", settings):
        texts += [said("explain", "last"), said("explain", "last", "--cuts", "地区")]
    texts.append(said("predict", "last", "later.csv", "--reasons", 2, "-o", "scored.csv"))
    texts.append(said("export", "last", "--format", "xlsx", "-o", "model.xlsx"))
    for sheet in openpyxl.load_workbook("model.xlsx"):
        texts += [
            sheet.title,
            *(cell for row in sheet.values for cell in row if isinstance(cell, str)),
        ]
    checked = said("monitor", "last", "later.csv", "--by", "开户日期", status=3)
    texts += [checked, text_of(report_of(checked))]

    assert not english_in("\n".join(texts))


def test_the_verdict_is_chinese_and_the_textbooks_terms_are_used(cli):
    screen = cli("-m", "dataset=iris,wine", "algo=id3,c45", QUICK, "eval.repeats=1", "--lang", "zh")
    assert "可以排除的配置" in screen
    assert not english_in(
        screen + text_of(report_of(screen)) + cli("compare", "--matrix", "lang=zh")
    )

    said = cli("dataset=watermelon2", "algo=c45", "prune=pep", "eval=none", "lang=zh")
    said += cli("explain", "last", "--lang=zh")
    said += cli("dataset=watermelon2", "prune=pre_validation", "eval=none", "lang=zh")
    for term in ("信息增益", "增益率", "基尼指数", "预剪枝", "悲观剪枝"):
        assert term in said


def test_headers_keys_figures_and_programs_are_the_same_in_each_language(cli, store):
    data = [*write_loans("chinese"), "eval=holdout", "cutoff.share=0.2"]
    one, other = (report_of(cli(*data, f"lang={lang}")).parent for lang in ("en", "zh"))

    for path in one.glob("*.csv"):
        mine, theirs = (
            pd.read_csv(folder / path.name).drop(columns="fit_seconds", errors="ignore")
            for folder in (one, other)
        )
        assert list(mine) == list(theirs)
        pd.testing.assert_frame_equal(mine.select_dtypes("number"), theirs.select_dtypes("number"))
    assert (one / "model.json").read_bytes() == (other / "model.json").read_bytes()
    first, second = store.search()
    assert (first.data.params, first.data.metrics.keys()) == (
        second.data.params,
        second.data.metrics.keys(),
    )
    for form in ("sql", "python", "pmml"):
        assert cli("export", "last", "--format", form) == cli(
            "export", "last", "--format", form, "--lang", "zh"
        )
    for lang, folder in (("en", one), ("zh", other)):
        for run in (first, second):
            rules = cli("export", run.info.run_id, "--format", "rules", "--lang", lang)
            assert rules == (folder / "rules.csv").read_text("utf-8")


def test_a_setting_overrules_the_environment_and_lasts_for_its_command_only(cli, monkeypatch):
    quick = "dataset=weather", "eval=none"
    Path("experiment").mkdir()
    Path("experiment/mine.yaml").write_text("# @package _global_\nlang: zh\n")

    assert "数据" in cli(*quick, "--config-dir", ".", "experiment=mine")
    assert "Data" in cli(*quick, "--config-dir", ".", "experiment=mine", "--lang", "en")
    assert "数据与方法" in next(
        Path("runs").rglob(f"{dtexp.run(*quick, 'lang=zh').run_id}/*/report.html")
    ).read_text("utf-8")
    assert language() == "en"
    monkeypatch.setenv("DTEXP_LANG", "zh")
    assert "Data" in cli(*quick, "lang=en")
    assert "数据" in cli("rerun", "last")


def test_an_unknown_language_is_refused(cli, monkeypatch):
    assert "lang=fr is no language of dtexp's. Give en or zh." in cli("lang=fr", status=2)
    assert "--lang needs a language" in cli("compare", "--lang", status=2)
    monkeypatch.setenv("DTEXP_LANG", "cn")
    assert "DTEXP_LANG=cn" in cli("compare", status=2)


def test_no_two_columns_of_a_sheet_have_one_name(cli):
    cli(*write_loans("chinese"), "eval=holdout", "dataset.amount=金额", "dataset.weight=权重")

    cli("export", "last", "--format", "xlsx", "-o", "model.xlsx", "--lang", "zh")

    for name in ("规则", "阈值"):
        header = next(openpyxl.load_workbook("model.xlsx")[name].values)
        assert len(set(header)) == len(header)
