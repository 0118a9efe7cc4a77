"""The SELECT: a header that states its contract, then steps that each add working columns."""

import zlib
from collections import Counter
from collections.abc import Iterator

from dtexp.errors import DtexpError, abridge, printable
from dtexp.export import formulas
from dtexp.export.contract import conversion, decision_notes, expectation, used_columns
from dtexp.export.formulas import Step
from dtexp.export.sql.cells import Cells
from dtexp.export.sql.dialects import POSTGRES, dialect_named
from dtexp.export.sql.words import Sql
from dtexp.model import Model
from dtexp.model.figures import size_text


def to_sql(model: Model, table: str = "data", dialect: str | None = None, title: str = "") -> str:
    """`title` names the model's run."""
    sql = Sql(dialect_named(dialect), model.schema.columns, _prefix(model))
    classes = model.schema.classes
    _check_names(model, sql)
    wanted = ["prediction", *(f"p_{label}" for label in model.classes.tolist())]
    names = {name: sql.names.new(name) for name in wanted}
    reading = _reading_steps(model, sql, table)
    steps, estimates, merits = formulas.finish(model, sql, formulas.total_formulas(model, sql))
    results = {names["prediction"]: estimates[0]}
    if classes is not None:
        decision = formulas.first_best(sql, merits, list(map(sql.label, classes)))
        results = {names["prediction"]: decision}
        results |= {names[f"p_{classes[at]}"]: estimates[at] for at in model.class_order}
    if tag := formulas.tag_formula(model, sql):
        results[sql.names.new(f"dtexp_{model.combination.tag}")] = sql.dialect.integer.format(tag)
    steps = [step for step in (*reading, *steps) if step]
    if (n_columns := sum(map(len, steps)) + len(results)) > sql.dialect.most_columns // 2:
        raise DtexpError(
            f"The SQL would add {n_columns:,} columns, and {sql.dialect.title} allows "
            f"{sql.dialect.most_columns:,} with the table's own. Use fewer features or classes."
        )
    header = "".join(f"-- {_inert(line)}\n" for line in _header(model, sql, title, table, names))
    select = _select_beside if sql.dialect is POSTGRES else _select_in_layers
    query = header + select(sql, ".".join(map(sql.name, table.split("."))), steps, results)
    sql.check_size(len(query.encode()))
    return query


def _prefix(model: Model) -> str:
    """Another for each model, so that one can score a table which another has made."""
    digest = zlib.crc32(repr(model.schema).encode())
    for tree in model.trees:
        digest = zlib.crc32(tree.impurity.tobytes(), digest)
    return f"dx{digest % 16**4:04x}"


def _check_names(model: Model, sql: Sql) -> None:
    def as_seen(name: str) -> str:
        return sql.names.cut(name) if sql.dialect is POSTGRES else name.casefold()

    counts = Counter(map(as_seen, model.schema.columns))
    if any(counts[as_seen(column.name)] > 1 for column in used_columns(model)):
        clashing = [name for name in model.schema.columns if counts[as_seen(name)] > 1]
        raise DtexpError(
            f"{sql.dialect.title} cannot tell these columns apart: {abridge(clashing)}. Rename "
            "one, and train again."
        )


def _reading_steps(model: Model, sql: Sql, table: str) -> list[Step]:
    texts, drafts, numbers, values = {}, {}, {}, {}
    for at in model.tested_features:
        column, name = model.columns[model.schema.sources[at]], str(at + 1)
        cells, draft = Cells(sql, column, table), f"draft_{name}"
        if column.kind == "text":
            value = cells.levels(model.schema.features[at])
        elif column.kind == "numbers":
            value = cells.numbers()
        else:
            texts[f"text_{name}"] = cells.clock_text()
            value = cells.seconds(sql.working(f"text_{name}"))
        if column.kind == "dates" and column.markers.spans:
            drafts[draft], value = value, cells.unless_marked(sql.working(draft))
        elif column.kind == "numbers" and column.notation.precision == "single":
            drafts[draft], value = value, formulas.as_single(sql, sql.working(draft))
        if (feature := model.schema.features[at]).special:
            numbers[f"number_{name}"] = value
            value = formulas.codes_placed(sql, feature, sql.working(f"number_{name}"))
        values[name] = value
    return [texts, drafts, numbers, values]


def _select_in_layers(sql: Sql, table: str, steps: list[Step], results: Step) -> str:
    """Working columns come first, so that they win should the table have one of their names."""
    layers = []
    for at, step in enumerate(steps):
        columns = [f"{sql.whole(formula)} AS {sql.working(name)}" for name, formula in step.items()]
        select = f"{_listed([*columns, 'source.*'])}\nFROM {table} source {sql.dialect.fence}"
        table = sql.working(f"step_{at + 1}")
        layers.append(f"{table} AS (\n{select.rstrip()}\n)")
    columns = [f"{sql.whole(formula)} AS {sql.name(name)}" for name, formula in results.items()]
    return f"WITH {', '.join(layers)}\n{_listed([*columns, 'source.*'])}\nFROM {table} source\n"


def _select_beside(sql: Sql, table: str, steps: list[Step], results: Step) -> str:
    """PostgreSQL's JIT would compile long formulas for minutes, in gigabytes.

    It leaves alone a list of VALUES of two rows, and prepares a row once if it holds a subquery.
    That one uses a point, which cannot be hashed, so the planner tries no cache of results either.
    A filter on the query still reaches the table, and its indexes.
    """
    lines = [_listed([*(f"answer.{sql.name(name)}" for name in results), "source.*"])]
    lines.append(f"FROM {table} source CROSS JOIN (SELECT POINT(0, 0) OFFSET 0) step_0 (dtexp_0)")
    named = [(f"step_{at + 1}", map(sql.working, step), step) for at, step in enumerate(steps)]
    for alias, names, step in [*named, ("answer", map(sql.name, results), results)]:
        row = ",\n  ".join([*step.values(), "step_0.dtexp_0[0] IN (SELECT 0)"])
        rows = f"(\n  {row}\n), ({', '.join(['NULL'] * (len(step) + 1))})"
        lines.append(f"CROSS JOIN LATERAL (VALUES {rows} LIMIT 1) {alias} ({', '.join(names)})")
    return "\n".join(lines) + "\n"


def _listed(columns: list[str]) -> str:
    return "SELECT\n" + ",\n".join(f"  {column}" for column in columns)


def _header(model: Model, sql: Sql, title: str, table: str, names: dict[str, str]) -> Iterator[str]:
    yield f"dtexp model{title and ' of '}{title}: {size_text(model)}."
    yield from decision_notes(model)
    yield f"For {sql.dialect.title}. It reads these columns of {table}, in which NULL is a gap:"
    for column in used_columns(model):
        working = sql.feature(model.schema.columns.index(column.name))
        yield f"  {column.name} ({working}): {expectation(column)}."
        if advice := conversion(column):
            yield f"    CONVERT FIRST: {advice}."
    yield "Text that is no number or date stops the query. Padding and letter case are ignored"
    yield "as `dtexp predict` ignores them; other spellings of a level count as unseen."
    working = "" if sql.dialect is POSTGRES else f" its working columns ({sql.prefix}_…),"
    yield f"It gives {abridge(names.values())},{working} and the table's columns."
    if sql.dialect is POSTGRES:
        yield "Each step is a list of VALUES, as that keeps the JIT from compiling it for minutes."
    for wanted, name in names.items():
        if name != wanted:
            yield f"  {name} stands for {wanted}."


def _inert(comment: str) -> str:
    """Spark fills in ${…}, even here."""
    return printable(comment).replace("${", "$ {")
