"""A person's own file as a data set."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from dtexp.cells.gaps import PEOPLES_WORDS, PROGRAMS_WORDS
from dtexp.cells.known import Column
from dtexp.cells.misfits import Misfit, read_each, with_markers
from dtexp.cells.names import find, loose
from dtexp.cells.notation import PLAIN
from dtexp.cells.parsing import Typed, read_column
from dtexp.cells.sheet import Sheet
from dtexp.data.dataset import Dataset, Source
from dtexp.data.formats import open_sheet
from dtexp.data.identifiers import why_an_identifier
from dtexp.data.matching import read_features
from dtexp.data.weights import check_amounts
from dtexp.errors import DtexpError, abridge
from dtexp.language import tr
from dtexp.settings.datasets import FileSettings, Reading
from dtexp.tree import Feature

ROWS_WORTH_THREADS = 50_000


def read(**options: Any) -> Source:
    settings = FileSettings(**options)
    declared = {loose(name) for name in settings.categorical or ()}
    sheet = open_sheet(settings.path, settings, lambda name: loose(name) in declared)
    names, notices = list(sheet.columns), sheet.notices

    def found(setting: str, wanted: Any) -> set[str]:
        return {find(name, names, f"dataset.{setting}") for name in wanted or ()}

    if settings.target is None:
        target = names[-1]
        notices.append(
            tr(
                "The target is the last column, '{target}'. Name another with dataset.target.",
                target=target,
            )
        )
    else:
        target = find(settings.target, names, "dataset.target")
    found("missing", settings.missing if isinstance(settings.missing, dict) else None)
    as_text = found("categorical", settings.categorical) | sheet.nested
    used = found("features", settings.features or names) - found("drop", settings.drop) | {target}

    money = found("amount", [] if settings.amount is None else [settings.amount])

    def typed(name: str) -> Typed:
        try:
            column = read_column(sheet, name, settings, "text" if name in as_text else None)
        except Misfit:
            if name in used | money:
                raise
            return Typed(sheet.columns[name].to_pandas(), PLAIN)  # it must not stop the run
        if name == target and name not in as_text and not settings.classes:
            _refuse_gap_words(sheet, target, column.values)
        return column

    n_threads = -1 if len(sheet.lines) > ROWS_WORTH_THREADS else 1
    columns = read_each(names, typed, settings, n_threads)
    reasons = {
        name: tr("it holds lists or bytes")
        if name in sheet.nested
        else why_an_identifier(name, column.values, name == names[0])
        for name, column in columns.items()
    }
    left_out = {name: reason for name, reason in reasons.items() if reason}
    learned_from = {name: columns[name] for name in names if name in used - left_out.keys()}
    if settings.missing and not any(column.n_marked for column in columns.values()):
        notices.append(tr("No cell matches dataset.missing."))
    return Source(
        pd.DataFrame({name: column.values for name, column in columns.items()}, copy=False),
        target,
        name=Path(sheet.source.removesuffix(".gz")).stem,
        notices=[*notices, *_gap_word_notices(learned_from, settings)],
        left_out=left_out,
        weight=sheet.weight,
        form=sheet.form,
        notations={name: column.notation for name, column in columns.items()},
        how={name: _how(column) for name, column in columns.items()},
    )


def _how(column: Typed) -> str:
    marked = (
        [tr("{count:,} gaps by dataset.missing", count=column.n_marked)] if column.n_marked else []
    )
    return ", ".join([*column.how, *marked])


def _levels_among(cells: "pd.Series[Any]", words: set[str]) -> list[str]:
    if cells.dtype != "str":
        return []
    return pd.Series(cells.dropna().unique())[lambda each: each.str.lower().isin(words)].tolist()


def _refuse_gap_words(sheet: Sheet, target: str, cells: "pd.Series[Any]") -> None:
    """As a class, such a word would change the task and its metric."""
    if words := _levels_among(cells, PROGRAMS_WORDS):
        cell = sheet.cell(target, int((cells == words[0]).argmax()))
        finding = f"{cell}, which may be a class or a row without one."
        raise Misfit(target, finding, markers=words, may_be_text=True)


def _gap_word_notices(columns: dict[str, Typed], reading: Reading) -> Iterator[str]:
    words = {
        name: found
        for name, column in columns.items()
        if (found := _levels_among(column.values, PROGRAMS_WORDS | PEOPLES_WORDS))
        and not (found == ["-"] and (column.values == "+").any())
    }
    if words:
        markers = list(dict.fromkeys(word for found in words.values() for word in found))
        yield (
            tr(
                "Read as a level, not as a gap: {words} in {columns}. For gaps, set {setting}.",
                words=abridge(map(repr, markers)),
                columns=abridge(words, 8),
                setting=with_markers(reading, markers),
            )
        )


def read_like(data: Dataset, options: dict[str, Any]) -> tuple[pd.DataFrame, list[str]]:
    """A second file's labelled rows, with the columns and types that the data set uses."""
    others = filter(None, [data.target_name, data.weight_name, data.amount_name])
    names = list(dict.fromkeys([*data.feature_names, *others]))
    columns = [
        Column(Feature.infer(name, data.table[name]), data.notations.get(name, PLAIN))
        for name in names
    ]
    sheet, table = read_features(options["path"], Reading.among(options), columns)
    labelled, notices = table[data.target_name].notna(), sheet.notices
    if not labelled.any():
        raise DtexpError(f"{sheet.source} has no row with a value for '{data.target_name}'.")
    if not labelled.all():
        notices.append(
            tr("Test rows dropped for lacking a target: {count:,}.", count=(~labelled).sum())
        )
    for key, name in (("dataset.weight", data.weight_name), ("dataset.amount", data.amount_name)):
        if name:
            check_amounts(table[name][labelled], f"{key}, in {sheet.source}")
    return table[labelled], notices
