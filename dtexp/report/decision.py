"""A run's decision as plain text."""

from collections.abc import Iterator

from dtexp.analysis.cutoffs import decision_table
from dtexp.errors import printable
from dtexp.experiment.result import Result
from dtexp.report.text import aligned
from dtexp.wording import percent


def decision_lines(result: Result) -> Iterator[str]:
    if result.job.positive is not None:
        sentence, rows = decision_rows(result)
        yield from (sentence, *aligned(rows))


def decision_rows(result: Result) -> tuple[str, list[list[str]]]:
    """The decision in words, and a table of what it flags."""
    positive = result.job.data.positive
    decision, table = result.decision, decision_table(result)
    share = f", for cutoff.share={decision.share:g}" if decision.share else ""
    rows = [
        ["", "flagged", f"{positive} among them", "among the rest", f"{positive} caught", "lift"]
    ]
    for part in ("test", "test_amount", "train", "train_amount"):
        if part in table.index and table["flagged"].any():
            _, *shares, lift = table.loc[[part]].to_numpy()[0]
            name = part.replace("_", ", by ")
            rows.append([name, *map(percent, shares), "–" if lift != lift else f"{lift:.2f}"])
    sentence = printable(decision.text(result.job.data.classes) + share)
    return (sentence, rows) if rows[1:] else (f"{sentence}, which flags no row", [])
