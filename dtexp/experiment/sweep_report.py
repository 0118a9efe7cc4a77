"""The files of a sweep's parent run."""

from pathlib import Path

from dtexp.experiment.artifacts import write_table
from dtexp.experiment.comparison import Board
from dtexp.experiment.leaderboard import as_markdown, as_one_table


def write_sweep_report(name: str, boards: list[Board], folder: Path) -> None:
    write_table(folder / "leaderboard.csv", as_one_table(boards), mark=True)
    pages = ("\n".join(as_markdown(board)) for board in boards)
    (folder / "verdict.md").write_text("\n\n".join(pages) + "\n", encoding="utf-8")
