"""The pages as a reader meets them, in Chromium and once in Firefox."""

import io
import re
import shutil
import socket
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.report.samples import LEVELS, NAMES, report_of, write_loans

pytestmark = pytest.mark.slow
MISPRINTS = Path(__file__).with_name("misprints.js").read_text("utf-8")
WEIGHTED = "dataset.weight=权重 dataset.amount=金额"
RUNS = [
    ("plain", 2, 600, ""),
    ("chinese", 2, 3000, f"algo=c45 eval=holdout {WEIGHTED}"),
    ("long", 2, 600, "algo=distilled eval=holdout cutoff.share=0.1"),
    ("hostile", 2, 200, "algo=id3 prune=rep"),
    ("long", 3, 600, "algo=c45 prune=pep"),
    ("chinese", 14, 900, "prune=ccp algo.missing=surrogate"),
    ("long", 0, 900, "eval=holdout"),
    ("plain", 0, 60, f"prune=none eval=none {WEIGHTED}"),
    ("plain", 2, 900, "eval=time eval.column=opened eval.windows=3 algo.class_weight=balanced"),
    ("long", 2, 900, f"algo=scorecard eval=holdout {WEIGHTED}"),
    ("hostile", 2, 600, "algo=scorecard"),
    ("long", 2, 900, "algo=rules eval=holdout"),
    ("long", 2, 600, "algo=gbdt algo.n_estimators=20"),
    ("hostile", 0, 300, "algo=forest algo.n_estimators=20"),
    ("chinese", 5, 300, "algo=forest algo.n_estimators=20 eval=none"),
    ("plain", 2, 60, "algo=majority"),
]


def run(cli, names, n_classes, n_rows, settings, lang="en", seed=0):
    folds = [] if "eval=" in settings else ["eval.folds=3"]
    data = write_loans(names, n_rows, n_classes, seed)
    return report_of(cli(*data, *settings.split(), *folds, f"lang={lang}"))


def misprints(page, widths=(1440, 900, 390)):
    found = {}
    for width in widths:
        page.set_viewport_size({"width": width, "height": 900})
        page.reload()
        found[width] = page.evaluate(MISPRINTS)
        if page.locator(".node").count():
            page.locator(".node").first.dispatch_event("click")
            page.locator("#open-all").dispatch_event("click")
            found[width, "opened"] = page.evaluate(MISPRINTS)
            page.locator("#slider").evaluate("own => { own.value = 1; own.oninput(); }")
            found[width, "small"] = page.evaluate(MISPRINTS)
    return {key: own for key, own in found.items() if own}


def table_in(page, selector):
    header, *rows = page.locator(f"{selector} tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )
    return pd.DataFrame(rows, columns=header)


def assert_reads_as(cells, values):
    """Each is that number, to the digits that it shows."""
    for cell, value in zip(cells, values, strict=True):
        if cell == "–":
            assert np.isnan(value)
            continue
        digits = re.sub(r"[^\d.-]", "", cell)
        unit = 10.0 ** -len(digits.partition(".")[2]) * (1 if cell[0] in "<>" else 0.5)
        assert float(digits) == pytest.approx(
            value * (100 if "%" in cell else 1), abs=unit * 1.001
        ), cell


def assert_rules_match(page, rules):
    if page.locator("#more-rules").is_visible():
        page.locator("#more-rules").click()
    shown = table_in(page, "#rules")
    rules = rules.set_index("leaf").loc[shown.iloc[:, 0].astype(int)]
    assert len(shown) == len(set(shown.iloc[:, 0])) == len(rules)
    figures = "probability|p_.*|(train|test)_(rows|weight|positive_rate|lift|precision|mean)"
    for at, name in enumerate(rules.filter(regex=f"^({figures})$"), 3):
        assert_reads_as(shown.iloc[:, at], rules[name])
    assert at + 1 == shown.shape[1]
    if rules["prediction"].dtype.kind == "f":
        assert_reads_as(shown.iloc[:, 2], rules["prediction"])
    else:
        assert shown.iloc[:, 2].tolist() == rules["prediction"].tolist()


def assert_scores_match(page, scores):
    shown = table_in(page, "[data-block=scores]")
    names = "accuracy", "balanced_accuracy", "roc_auc", "ks", "r2", "log_loss", "rmse", "mae"
    names = [name for name in names if f"train_{name}" in scores]
    parts = {"baseline": -3, "train": -2} | ({"test": 1} if shown.shape[1] > 4 else {})
    for part, at in parts.items():
        assert_reads_as(shown.iloc[:, at], [scores[f"{part}_{name}"] for name in names])


@pytest.mark.parametrize(
    ("style", "finding"),
    [
        (".drawing .node { margin-left: 0 !important; left: 0 !important }", "overlaps"),
        (".condition { white-space: nowrap; font-size: 30px }", "leaves its DIV"),
        (".chart text { font-size: 40px }", "leaves its svg"),
        ("h1 { width: 3000px }", "px wide"),
    ],
)
def test_the_measure_finds_misprints(cli, page, style, finding):
    page.goto(report_of(cli("dataset=iris", "eval=none")).as_uri())

    page.add_style_tag(content=style)

    assert finding in " ".join(page.evaluate(MISPRINTS))


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("at", range(len(RUNS)))
def test_a_run_can_be_read_and_its_figures_are_those_of_its_files(cli, page, at, lang):
    report = run(cli, *RUNS[at], lang, seed=2 * at + (lang == "zh"))
    files = {path.stem: pd.read_csv(path) for path in report.parent.glob("*.csv")}

    page.goto(report.as_uri())

    assert_scores_match(page, files["scores"].query("chosen").iloc[0])
    if "confusion" in files:
        shown = table_in(page, "[data-block=confusion]").iloc[:, 1:]
        assert_reads_as(shown.to_numpy().ravel(), files["confusion"].iloc[:, 1:].to_numpy().ravel())
    if "cutoffs" in files:
        shown, part = (
            table_in(page, "[data-block=cutoffs]"),
            "test" if len(files["folds"]) else "train",
        )
        own = files["cutoffs"].set_index("probability").loc[shown.iloc[:, 0].astype(float)]
        assert_reads_as(shown.iloc[:, -3], own[f"{part}_positives_caught"])
        assert_reads_as(shown.iloc[:, -6], own[f"{part}_share_flagged"])
        bands = table_in(page, "[data-block=bands]")
        for column, name in enumerate(("mean_probability", "positive_rate", "rows", "lift")):
            assert_reads_as(bands.iloc[:, column], files["lift"][name])
    if "pruning" in files:
        assert_rules_match(page, files["rules"])
    elif "points" in files.get("rules", ()):
        shown = table_in(page, "[data-block=points]")
        assert_reads_as(shown.iloc[:, 2], files["rules"]["points"][1:-1])
        assert_reads_as(shown.iloc[:, 3], files["rules"]["train_rows"][1:-1])
    elif "rules" in files:
        shown = table_in(page, "[data-block=listed]")
        assert_reads_as(shown.iloc[:, -1], files["rules"]["test_cumulative_positives_caught"])
    elif "importances" in files:
        sizes = files["importances"]["mean_abs_contribution"].sort_values(ascending=False)
        assert_reads_as(table_in(page, "[data-block=columns]").iloc[:, 1], sizes[sizes > 0])
    assert not misprints(page)
    assert (page.evaluate("window.hit"), page.locator("img").count()) == (None, 0)
    if "pruning" in files:
        page.goto(report.with_name("tree.svg").as_uri())
        assert not page.evaluate(MISPRINTS)


@pytest.mark.parametrize("at", [0, 1, 2, 5, 6])
def test_the_slider_shows_the_tree_that_its_command_exports(cli, page, at):
    report = run(cli, *RUNS[at])
    scores, sizes = (pd.read_csv(report.with_name(f"{name}.csv")) for name in ("scores", "pruning"))
    assert set(scores.leaves) >= set(sizes.leaves[sizes.leaves <= 32])
    page.goto(report.as_uri())

    for step in np.unique(np.linspace(0, len(scores) - 1, 4).astype(int)):
        page.locator("#slider").fill(str(step))

        _, *command, _ = page.locator("[data-block=command]").text_content().split()
        rules = pd.read_csv(io.StringIO(cli(*command, "rules")))
        assert len(rules) == scores.leaves[step]
        assert_rules_match(page, rules)
        assert_scores_match(page, scores.iloc[step])
        page.locator("#open-all").click()
        assert page.locator(".node.leaf").count() == len(rules)


def test_rules_read_as_in_the_file_but_for_whole_numbers(cli, page):
    report = run(cli, "plain", 2, 900, "prune=none algo.max_depth=5")
    page.goto(report.as_uri())

    shown = table_in(page, "#rules").set_index("leaf")["rule"]

    def whole(rule):
        rule = re.sub(
            r"(?!\d0 <)(\d\d)(\.5)? < age", lambda found: f"{int(found[1]) + 1} ≤ age", rule
        )
        rule = re.sub(
            r"age > (?!\d0(?!\.))(\d\d)(\.5)?", lambda found: f"age ≥ {int(found[1]) + 1}", rule
        )
        return re.sub(r"(\d+) ≤ age ≤ \1\b", r"age = \1", re.sub(r"(age ≤ \d+)\.5", r"\1", rule))

    rules = pd.read_csv(report.with_name("rules.csv")).set_index("leaf")
    assert shown.tolist() == rules.rule[shown.index.astype(int)].map(whole).tolist()
    assert shown.str.contains("age ≥").any()
    assert rules.p_bad[shown.index.astype(int)].is_monotonic_decreasing


def test_going_back_leaves_the_slider_and_the_page_in_step(cli, page):
    report = run(cli, *RUNS[2])
    sizes = pd.read_csv(report.with_name("scores.csv")).leaves.tolist()
    page.goto(report.as_uri())
    page.locator("#slider").fill("1")

    page.goto(report.with_name("tree.svg").as_uri())
    page.go_back()

    expect(page.locator("#rules tbody tr")).to_have_count(
        sizes[int(page.locator("#slider").input_value())]
    )


@pytest.mark.parametrize(
    "settings", ["dataset=watermelon3 algo=id3", "algo=c45 algo.min_samples_leaf=8"]
)
def test_each_node_of_a_small_tree_has_every_columns_candidate(cli, page, settings):
    report = report_of(cli(*settings.split(), "eval=none"))
    names = pd.read_csv(report.with_name("columns.csv")).query("role == 'feature'").column
    page.goto(report.as_uri())
    page.locator("#open-all").click()

    for node in page.locator(".node").all():
        node.dispatch_event("click")

        details = page.locator("#details").text_content()
        assert "dtexp explain" not in details
        if "leaf" not in node.get_attribute("class"):
            assert "← chosen" in details and all(name in details for name in names)


def test_a_cut_of_numbers_shows_their_distribution(cli, page):
    page.goto(report_of(cli("dataset=iris", "eval=none")).as_uri())

    page.locator(".node").first.click()

    expect(page.locator("#details figcaption")).to_contain_text("the cut at 2.45")
    boxes = page.locator("#details .series").evaluate_all(
        "all => all.map(own => [own.getBBox().x, own.getBBox().width])"
    )
    (start, width), *others, (cut, _) = boxes
    assert start + width <= cut <= min(x for x, _ in others)


def test_ten_classes_have_ten_colours_and_ten_counts(cli, page):
    page.goto(report_of(cli("dataset=digits", "eval=none", "algo.max_depth=5")).as_uri())

    page.locator(".node").first.click()

    shares = page.locator(".node").first.locator(".shares i")
    assert len(set(shares.evaluate_all("all => all.map(own => own.style.background)"))) == 10
    assert sum(map(int, page.locator("#details dd").all_text_contents()[-10:])) == 1797


def test_every_outlier_is_among_the_residuals(cli, page):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=3000)}).assign(
        y=lambda own: own.x + rng.normal(size=3000)
    )
    table.loc[[7, 512, 1203, 2004, 2999], "y"] = [60, 70, 80, 90, 100]
    table.to_csv("data.csv", index=False)

    page.goto(
        report_of(
            cli("dataset=file", "dataset.path=data.csv", "algo.min_samples_leaf=100")
        ).as_uri()
    )

    for step in (page.locator("#slider").input_value(), "0"):
        page.locator("#slider").fill(step)
        heights = re.findall(r" ([\d.]+)h0", page.locator(".specks").get_attribute("d"))
        assert sum(float(each) < 150 for each in heights) == 5
    expect(page.get_by_text("A sample of the 3,000 rows")).to_be_visible()


@pytest.mark.parametrize("kind", ["deep", "wide"])
def test_every_leaf_of_a_large_tree_can_be_reached(cli, page, kind):
    rng = np.random.default_rng(0)
    cells = (
        rng.normal(size=(9000, 2))
        if kind == "deep"
        else np.char.add("v", rng.integers(700, size=(9000, 1)).astype(str))
    )
    pd.DataFrame(cells).add_prefix("x").assign(y=rng.choice(list("abc"), 9000)).to_csv(
        "data.csv", index=False
    )
    algo = ["prune=none", "algo.min_samples_leaf=1"] if kind == "deep" else ["algo=id3"]
    report = report_of(cli("dataset=file", "dataset.path=data.csv", "eval=none", *algo))
    n_leaves = len(pd.read_csv(report.with_name("rules.csv")))
    page.goto(report.as_uri())

    page.locator("#open-all").click()

    assert page.locator(".node.leaf").count() == n_leaves >= (3700 if kind == "deep" else 700)
    page.locator(".node.leaf").last.click()
    expect(page.locator("#details h3").first).to_contain_text("leaf")


def test_the_keyboard_reaches_a_leaf_and_keeps_its_place(cli, page):
    page.goto(report_of(cli("dataset=watermelon2", "algo=id3", "eval=none")).as_uri())
    focused = page.locator(":focus")
    page.locator("#fit").focus()

    for key in ("Tab", "ArrowDown", "ArrowLeft"):
        page.keyboard.press(key)
    expect(focused).to_contain_text("纹理 = 清晰")
    expect(focused).to_have_attribute("aria-expanded", "false")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)

    expect(focused).to_have_class("node leaf trail")
    assert page.locator("#details li").all_text_contents() == ["纹理 = 清晰", "根蒂 = 蜷缩"]


def test_the_drawing_zooms_and_pans_and_a_branch_is_as_wide_as_its_rows(cli, page):
    page.goto(report_of(cli("dataset=iris", "eval=none")).as_uri())
    root = page.locator(".node").first
    widths = page.locator("#tree path").evaluate_all(
        "all => all.map(own => parseFloat(own.style.strokeWidth))"
    )
    assert widths[1] / widths[0] == pytest.approx(2, rel=0.01)
    before = root.bounding_box()

    for _ in range(4):
        page.locator("#zoom-in").click()
    zoomed = root.bounding_box()
    page.mouse.move(800, zoomed["y"] + 100)
    page.mouse.down()
    page.mouse.move(800, zoomed["y"] + 40, steps=4)
    page.mouse.up()

    assert zoomed["width"] == pytest.approx(before["width"] * 1.25**4, rel=0.02)
    assert root.bounding_box()["y"] == pytest.approx(zoomed["y"] - 60, abs=2)
    expect(page.locator("#details")).to_be_hidden()


@pytest.mark.parametrize("at", [1, 2, 9])
def test_paper_has_every_rule_and_nothing_is_cut_off(cli, page, at):
    report = run(cli, *RUNS[at])
    page.set_viewport_size({"width": 703, "height": 1000})  # A4, within the page's margins
    page.goto(report.as_uri())

    page.emulate_media(media="print", color_scheme="dark")

    n_rules = len(pd.read_csv(report.with_name("rules.csv")))
    expect(page.locator("#rules tbody tr, .points tbody tr")).to_have_count(n_rules - 2 * (at == 9))
    assert not page.evaluate(MISPRINTS)
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


def test_without_scripts_the_tree_the_rules_and_the_scores_remain(cli, chromium, page):
    report = run(cli, *RUNS[2])
    page.goto(report.as_uri())
    plain = chromium.new_page(java_script_enabled=False)

    plain.goto(report.as_uri())

    expect(plain.locator("noscript svg")).to_be_visible()
    assert (
        plain.locator("#rules td").all_text_contents()
        == page.locator("#rules td").all_text_contents()
    )
    plain.close()


def monitor_page(cli, names, lang):
    run(cli, names, 2, 2000, "algo.max_leaves=8")
    write_loans(names, 3000, 2, 1, "later.csv", shift=0.5)
    return report_of(
        cli("monitor", "last", "later.csv", "--by", NAMES[names][3], "--lang", lang, status=3)
    )


def sweep_page(cli, lang):
    sweep = "dataset=iris,wine", "algo=c45,cart", "prune=none,pep,ccp", "algo.max_depth=2,9"
    return report_of(cli("-m", *sweep, "eval.folds=3", "eval.repeats=1", f"lang={lang}"))


@pytest.mark.parametrize(("names", "lang"), [("long", "zh"), ("hostile", "en")])
def test_the_monitors_page(cli, page, names, lang):
    report = monitor_page(cli, names, lang)

    page.goto(report.as_uri())

    checks = pd.read_csv(report.with_name("monitor.csv"))
    moves = checks.query("part == '(all)' and measure == 'psi' and kind != 'leaf'")
    shown = table_in(page, "h2:first-of-type + .exhibit")
    assert_reads_as(shown["PSI"], moves.now.sort_values(ascending=False))
    expect(page.locator(".verdict.alert")).to_contain_text(NAMES[names][0])
    assert LEVELS[names][0] in page.locator("main").text_content()
    assert not misprints(page) and page.evaluate("window.hit") is None


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_sweeps_page_leads_to_its_runs(cli, page, lang):
    page.goto(sweep_page(cli, lang).as_uri())
    assert not misprints(page)
    link = page.locator("td a").first
    run_id = link.text_content()

    link.click()

    expect(page.locator("header")).to_contain_text(run_id)


@pytest.fixture
def firefox():
    """Debian's own, which Playwright cannot drive."""
    driver = pytest.importorskip("marionette_driver.marionette")
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    browser = driver.Marionette(
        "127.0.0.1", port, app="fxdesktop", bin=program, headless=True, gecko_log="-"
    )
    browser.start_session()
    yield browser
    browser.cleanup()


def test_firefox_shows_the_same(cli, page, firefox):
    reports = [
        run(cli, *RUNS[at], lang) for at, lang in ((2, "zh"), (6, "en"), (9, "zh"), (12, "en"))
    ]
    reports += [monitor_page(cli, "long", "zh"), sweep_page(cli, "en")]
    use = """() => {
      const slider = document.getElementById("slider");
      if (slider) { slider.value = 4; slider.oninput(); document.querySelector(".node").click(); }
      return [...document.querySelectorAll("td, .node")].map(own => own.textContent);
    }"""

    for report, width in product(reports, (1440, 500)):
        page.set_viewport_size({"width": width, "height": 900})
        firefox.set_window_rect(width=width, height=900)
        page.goto(report.as_uri())
        firefox.navigate(report.as_uri())

        assert not firefox.execute_script(f"const find = {MISPRINTS}; return find()", sandbox=None)
        assert firefox.execute_script(f"return ({use})()", sandbox=None) == page.evaluate(use)
        assert not firefox.execute_script(f"const find = {MISPRINTS}; return find()", sandbox=None)
