"""The commands that work on runs logged earlier, one a file.

Each has `declare` and `perform`, and leaves slow imports until it performs.
"""

import argparse
import importlib
from typing import NoReturn

from dtexp.cli.help import COMMANDS
from dtexp.config.parsing import parse_tracking
from dtexp.errors import DtexpError
from dtexp.language import LANGUAGES


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise DtexpError(f"{message}. See `{self.prog} --help`.")


def run_command(arguments: list[str]) -> int:
    name, *rest = arguments
    epilog = "tracking.dir=, tracking.uri= and tracking.experiment= choose the store, as for a run."
    parser = Parser(prog=f"dtexp {name}", description=COMMANDS[name], epilog=epilog)
    command = importlib.import_module(f"{__name__}.{name}")
    command.declare(parser)
    parser.add_argument("--lang", choices=LANGUAGES, help="the language to write in")  # for --help
    settings: dict[str, dict[str, str]] = {"tracking": {}, "dataset": {}}
    for argument in list(rest):
        key, equals, value = argument.partition("=")
        group, _, setting = key.partition(".")
        if equals and group in settings:
            settings[group][setting] = value
            rest.remove(argument)
    options = parser.parse_intermixed_args(rest)
    options.tracking, options.reading = parse_tracking(settings["tracking"]), settings["dataset"]
    if options.reading and getattr(options, "file", None) is None:
        parser.error("dataset settings say how to read a FILE, and there is none")
    return command.perform(options) or 0
