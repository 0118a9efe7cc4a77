"""The MLflow UI, in Chromium."""

import io
import json
import re
import shutil
import socket
import threading
from urllib.parse import quote

import pandas as pd
import pytest
from playwright.sync_api import expect

from dtexp.tracking.views import page_of

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("ui")]  # they would race for its port
expect.set_options(timeout=60_000)


def rows_in_view(page, link, count):
    """Each row's text, of the cells that can be seen without scrolling."""
    page.goto("about:blank")
    page.goto(link)
    expect(page.get_by_text("viewing a shared view")).to_be_visible()
    expect(page.locator(".ag-center-cols-container .ag-row")).to_have_count(count)
    expect(page.locator(".ag-row a[href*='/runs/']")).to_have_count(count)
    return page.evaluate(
        """count => [...Array(count).keys()].map(at =>
          [...document.querySelectorAll(`.ag-row[row-index="${at}"] .ag-cell`)]
            .filter(cell => cell.getBoundingClientRect().right
              <= document.querySelector(".ag-root").getBoundingClientRect().right + 1)
            .map(cell => cell.innerText.trim().split("\\n").pop()))""",
        count,
    )


@pytest.fixture(params=["local", "server"])
def place(request, spawn, tmp_path):
    """The settings that name a store."""
    if request.param == "local":
        return ["tracking.experiment=depth"]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    shutil.copy(request.getfixturevalue("empty_store"), tmp_path / "served.db")
    request.getfixturevalue("monkeypatch").setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    options = f"--host 127.0.0.1 --port {port} --workers 1 --backend-store-uri sqlite:///served.db"
    server = spawn("server", *options.split(), program="mlflow")
    next(line for line in server.stdout if "Application startup complete" in line)
    threading.Thread(target=server.stdout.read, daemon=True).start()  # or its log would block it
    return [f"tracking.uri=http://127.0.0.1:{port}"]


def test_mlflow_and_the_terminal_agree_whatever_else_the_store_holds(cli, spawn, page, place):
    quick = "eval.folds=5", "eval.repeats=1", "resume=true", *place
    cli("-m", "dataset=vote", "prune=none", "algo.max_depth=3", *quick)
    first = cli("-m", "dataset=vote", "prune=none,pep", "algo.max_depth=0,1,3", *quick)
    boards = {"vote": pd.read_csv(io.StringIO(cli("compare", "--format", "csv", *place)))}
    several = cli("-m", "dataset=iris,wine", "algo=id3,c45", *quick)
    cli("dataset=vote", "prune=none", "eval=none", *place)
    cli("-m", "dataset=diabetes", "prune=none,rep", "algo.max_depth=2,6", *quick)
    boards["diabetes"] = pd.read_csv(io.StringIO(cli("compare", "--format", "csv", *place)))

    latest = spawn("ui", *place).stdout.readline().split()[-1]

    site = latest.partition("#")[0]
    links = {"vote": f"{site}#{first.split()[-1].partition('#')[2]}", "diabetes": latest}
    for name, board in boards.items():
        # At 1280 px, MLflow's own panels leave room for the name, the size and the score.
        for width in (1280, 1920):
            page.set_viewport_size({"width": width, "height": 1000})
            rows = rows_in_view(page, links[name], len(board))
            for at, (cells, row) in enumerate(zip(rows, board.to_dict("records"), strict=True), 1):
                numbers = [float(cell) for cell in cells if re.fullmatch(r"[\d.]+", cell)]
                for figure in (row[board.columns[2]], row["leaves"]):
                    assert pytest.approx(figure, rel=1e-3) in numbers, cells
                assert width == 1280 or f"{at}{' ruled out' * row['ruled_out']}" in cells
                assert width == 1280 or {row["prune"], str(row["algo.max_depth"])} <= set(cells)
    page.goto(f"{site}#{several.split()[-1].partition('#')[2]}")
    verdict = several.partition("Verdict ")[2].splitlines()[0]
    expect(page.frame_locator("iframe").locator(".verdict").first).to_contain_text(verdict)


def test_single_runs_are_ranked_only_with_their_like_and_never_by_training_score(
    cli, store, spawn, page
):
    for settings in (
        "vote algo=id3",
        "iris algo=c45",
        "vote algo=c45",
        "vote prune=none eval=none",
    ):
        cli(*f"dataset={settings}".split())
    names = [run.info.run_name for run in store.search()]

    link = spawn("ui").stdout.readline().split()[-1]

    for name, cells in zip(names, rows_in_view(page, link, 4), strict=True):
        assert name in cells
    alike = page_of(store, store.search()[1])
    best, other = rows_in_view(page, link.partition("/#")[0] + alike, 2)
    assert "vote-c45-ebp" in best and "vote-id3-none" in other


def test_the_ui_compares_runs_and_shows_the_report(cli, store, spawn, page):
    cli("-m", "dataset=vote", "algo=id3,c45,cart", "eval.folds=3")
    runs = store.search("params.dataset = 'vote'")

    link = spawn("ui").stdout.readline().split()[-1]

    site, ids = link.split("#")[0], quote(json.dumps([run.info.run_id for run in runs]))
    page.goto(
        f"{site}#/compare-runs?runs={ids}&experiments={quote(json.dumps([store.experiment_id]))}"
    )
    expect(page.get_by_text("Comparing 3 Runs").first).to_be_visible()
    page.goto(
        f"{site}#/experiments/{store.experiment_id}/runs/{runs[0].info.run_id}/artifacts/report.html"
    )
    expect(page.frame_locator("iframe").locator(".node").first).to_contain_text("all rows")
    page.frame_locator("iframe").locator(".node").first.click()
    expect(page.frame_locator("iframe").locator("#details")).to_contain_text("Candidate splits")
