"""Print the named benchmarks as Markdown tables; with no names, all of them."""

import argparse
import warnings

from benchmarks import (
    commands,
    decisions,
    deploying,
    ensembles,
    files,
    pages,
    quality,
    readable,
    rule_lists,
    scaling,
    trees,
    trust,
    verdicts,
)

SUITES = {
    "cart": trees.against_scikit_learn,
    "ydf": trees.against_ydf,
    "classics": trees.against_j48_and_rpart,
    "pruners": trees.pruners,
    "threads": scaling.threads,
    "rows": scaling.rows,
    "forest": ensembles.forest,
    "boosting": ensembles.boosting,
    "storage": ensembles.storage,
    "files": files.read_and_predict,
    "commands": commands.against_a_script,
    "after_a_run": commands.after_a_run,
    "pages": pages.opening,
    "against_a_checkout": pages.against_a_checkout,
    "repeats": commands.repeats,
    "long_sweep": commands.long_sweep,
    "deploying": deploying.sql,
    "shapley": decisions.shapley,
    "false_alerts": decisions.false_alerts,
    "true_alerts": decisions.true_alerts,
    "million_rows": decisions.million_rows,
    "rulings": verdicts.rulings,
    "optimism": verdicts.optimism,
    "rare_positives": quality.rare_positives,
    "tree_quality": quality.trees,
    "ensemble_quality": quality.ensembles,
    "readable": readable.yardstick,
    "readable_credit": readable.credit,
    "readable_targets": readable.other_targets,
    "readable_rows": readable.rows,
    "rule_lists": rule_lists.capture,
    "many_levels": trust.many_levels,
    "single_leaves": trust.single_leaves,
    "many_classes": trust.many_classes,
}

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
names = parser.parse_args().suites or list(SUITES)
if unknown := set(names) - set(SUITES):
    parser.error(f"no such suite: {', '.join(unknown)}")
warnings.simplefilter("ignore")
warnings.showwarning = lambda *_: None  # some peers turn theirs on again
for name in names:
    print(f"\n## {name}\n\n{SUITES[name].__doc__}")
    SUITES[name]()
