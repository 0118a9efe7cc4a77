"""`dtexp --help`, which imports nothing heavy."""

import textwrap
from itertools import pairwise
from pathlib import Path

from dtexp.config.parsing import CONF, GROUPS

COMMANDS = {
    "ui": "open the MLflow UI on a leaderboard",
    "compare": "leaderboard and verdict for the last sweep, or for some runs",
    "predict": "score a file with a run's model",
    "explain": "a run's worked solution, or the reasons for one row's answer",
    "monitor": "check new rows against a model's training rows; exits with 3 on an alert",
    "export": "a run's model as SQL, PMML, Python, dot, JSON, rules or a workbook",
    "rerun": "repeat a run or a sweep, and say whether it matched",
    "sync": "log the results that were kept while the tracking server was away",
}

_HELP = """\
dtexp: declarative experiments with decision trees

Examples
  dtexp algo=c45 prune=pep                              one run
  dtexp -m algo=id3,c45,cart prune=none,rep,pep,ccp     a sweep, ending in a verdict
  dtexp dataset=file dataset.path=客户.csv dataset.target=违约
  dtexp dataset=watermelon2 algo=id3 eval=none && dtexp explain last

Groups (choose with group=option)
{groups}

  The defaults are dataset=german_credit algo=cart eval=cv. Each algorithm brings its own
  criterion and pruner.

Settings (set with key=value)
  algo.max_depth, algo.min_samples_leaf, prune.alpha, eval.folds, cutoff.share, seed, metric,
  tune.algo.max_depth, threads, plugins, resume, tracking.dir, tracking.uri, tracking.experiment,
  and more: `dtexp algo=c45 --cfg job` lists every key of a configuration.

Commands (each has its own --help; RUN is an id, its start, `last`, or a model.json)
{commands}

Flags
  -m, --multirun      sweep over comma-separated values
  --lang zh           write in Chinese (中文), as do lang=zh and DTEXP_LANG=zh
  --config-dir DIR    look for more options in DIR
  --cfg job           print the configuration and stop
  --hydra-help        Hydra's other flags\
"""


def help_text(arguments: list[str]) -> str:
    folders = [
        CONF,
        *(Path(value) for flag, value in pairwise(arguments) if flag in ("-cd", "--config-dir")),
    ]
    groups = []
    for group in (*GROUPS, "experiment"):
        options = sorted(
            {path.stem for folder in folders for path in (folder / group).glob("*.yaml")}
        )
        groups.append(
            textwrap.fill(
                ", ".join(options), 92, initial_indent=f"  {group:<12}", subsequent_indent=" " * 14
            )
        )
    commands = (f"  dtexp {name:<9} {purpose}" for name, purpose in COMMANDS.items())
    return _HELP.format(groups="\n".join(groups), commands="\n".join(commands))
