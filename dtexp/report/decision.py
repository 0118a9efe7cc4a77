"""A run's decision, and what it flags."""

from collections.abc import Iterator
from typing import Any

from dtexp.analysis.cutoffs import decision_figures
from dtexp.errors import printable
from dtexp.experiment.result import Result
from dtexp.experiment.standing import Standing
from dtexp.language import phrase, tr
from dtexp.report.formats import Exhibit
from dtexp.report.terms import cell, term

_PARTS = {
    "test": phrase("test"),
    "test_amount": phrase("test, by amount"),
    "train": phrase("train"),
    "train_amount": phrase("train, by amount"),
}


def decision_lines(result: Result) -> Iterator[str]:
    if result.job.positive is not None:
        exhibit = decision_exhibit(result.standing, result.job.data.classes)
        yield from (exhibit.title, *(exhibit.as_text() if exhibit.rows[1:] else ()))


def decision_exhibit(standing: Standing, classes: list[Any]) -> Exhibit:
    decision, parts = standing.decision, decision_figures(standing)
    positive, sentence = classes[decision.positive or 0], printable(decision.text(classes))
    if decision.share:
        sentence += tr(", for cutoff.share={share:g}", share=decision.share)
    among, caught = (
        tr("{positive} among them", positive=positive),
        term("positives_caught", positive),
    )
    rows = [["", tr("flagged"), among, tr("among the rest"), caught.name, tr("lift")]]
    if not any(figures["flagged"] for figures in parts.values()):
        return Exhibit(sentence + tr(", which flags no row"), rows)
    for part in (each for each in _PARTS if each in parts):
        _, *figures = parts[part].items()
        rows.append([tr(_PARTS[part]), *(cell(term(key).kind, own) for key, own in figures)])
    return Exhibit(sentence, rows)
