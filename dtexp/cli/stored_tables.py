"""A stored run's tables, for the tree that is wanted and in the present language."""

import io
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from dtexp.cli import stored_runs
from dtexp.cli.screen import notice
from dtexp.errors import DtexpError
from dtexp.language import ENGLISH, language, tr

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd

    from dtexp.model import Model
    from dtexp.tracking.stored import StoredRun

    Tables = dict[str, pd.DataFrame]


def rules_csv(stored: "StoredRun", model: "Model", options: Any) -> bytes:
    """The run's own, which has counted real rows, unless another tree is wanted."""
    from dtexp.export.rules import left_out_notice, reworded
    from dtexp.export.spreadsheet import write_csv

    buffer, own = io.BytesIO(), options.leaves is None and _file(stored, "rules.csv")
    if own and ((stored.plain_config or {}).get("lang") or ENGLISH) == language():
        buffer.write(own.read_bytes())
    else:
        write_csv(
            reworded(_read(own), model) if own else _counted_rules(stored, model, options), buffer
        )
    for line in left_out_notice(model, buffer.getvalue().count(b"\n") - 1):
        notice(line)
    return buffer.getvalue()


def workbook_of(stored: "StoredRun", model: "Model", options: Any) -> bytes:
    from dtexp.export.rules import left_out_notice, rules_table
    from dtexp.report.workbook import write_workbook

    notes = _file(stored, "notes.txt")
    lines, tables = notes.read_text("utf-8").splitlines() if notes else [], {}
    if options.leaves is None or model.pruned.chosen == stored.model().pruned.chosen:
        files = {
            name: _file(stored, f"{name}.csv") for name in ("scores", "rules", "cutoffs", "folds")
        }
        tables = {name: _read(path) for name, path in files.items() if path and path.stat().st_size}
    elif stored.plain_config:
        tables = _of_other_tree(stored, model, options)
        lines = [
            tr("This is not the tree that the run chose."),
            *(tr("Of the chosen tree: ") + own for own in lines),
        ]
    if "scores" in tables:
        tables["scores"] = tables["scores"].sort_values("chosen", ascending=False)[:1]
    else:
        lines.append(tr("There are no scores, as the run's scores.csv is not at hand."))
        notice(lines[-1])
    if model.is_readable:
        tables["rules"] = tables["rules"] if "rules" in tables else rules_table(model, {})
        lines += left_out_notice(model, len(tables["rules"]))
    buffer = io.BytesIO()
    write_workbook(buffer, model, tables, _facts(stored, model), list(dict.fromkeys(lines)))
    return buffer.getvalue()


def _facts(stored: "StoredRun", model: "Model") -> dict[str, str]:
    from pathlib import PureWindowsPath

    from dtexp.report.terms import method_name

    facts = {tr("Source"): stored.title}
    if plain := stored.plain_config:
        dataset, parts = (
            plain["dataset"],
            (plain[group] for group in ("algo", "criterion", "prune")),
        )
        facts[tr("Data")] = PureWindowsPath(dataset.get("path") or dataset["option"]).name
        names = [own["name"] for own in parts if own["name"] != "auto"]
        facts[tr("Model")] = ", ".join(
            map(method_name, names[: 3 if len(names) == 3 and model.is_one_tree else 1])
        )
        facts[tr("Testing")] = f"eval={plain['eval']['option']}"
    if model.profile and model.profile.target:
        facts[tr("Target")] = model.profile.target
    return facts


def _file(stored: "StoredRun", name: str) -> "Path | None":
    with suppress(DtexpError):
        if stored.plain_config is not None and (path := stored.file(name)).exists():
            return path
    return None


def _read(path: "Path") -> "pd.DataFrame":
    import pandas as pd

    return pd.read_csv(path, dtype={"first_time": str, "last_time": str})


def _counted_rules(stored: "StoredRun", model: "Model", options: Any) -> "pd.DataFrame":
    from dtexp.export.rules import rules_table

    if stored.plain_config is not None:
        from dtexp.analysis.performance import samples

        try:
            return rules_table(model, samples(stored_runs.job_again(stored, options), model))
        except DtexpError as problem:
            notice(
                tr(
                    "The rules have no counts, as those need the run's data. {problem}",
                    problem=problem,
                )
            )
    return rules_table(model, {})


def _of_other_tree(stored: "StoredRun", model: "Model", options: Any) -> "Tables":
    """The run is repeated, since each fold's tree must be cut too."""
    from dtexp.analysis.performance import samples, score_table
    from dtexp.analysis.tables import standing_tables
    from dtexp.cli.bars import showing_progress
    from dtexp.experiment.runner import run_job

    job = stored_runs.job_again(stored, options)
    with showing_progress():
        result = run_job(job, model.n_leaves)
    (standing,) = result.others
    if not (standing.model and standing.model.tree.splits.tobytes() == model.tree.splits.tobytes()):
        raise DtexpError("This version of dtexp does not grow the run's tree. Leave out --leaves.")
    return standing_tables(result, standing, samples(job, model)) | {
        "scores": score_table(result, [standing])
    }
