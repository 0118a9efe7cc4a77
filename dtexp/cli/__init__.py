"""Arguments in, exit code out."""

import gc
import io
import os
import signal
import sys
from typing import NoReturn

from dtexp import __version__
from dtexp.cli.help import COMMANDS, help_text
from dtexp.errors import DtexpError, printable
from dtexp.experiment.secrets import redact

INTERRUPTED = 130


def main() -> NoReturn:
    # The imports make some 700,000 objects that live to the end; collecting them doubles a run.
    gc.set_threshold(1_000_000)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a file or pipe gets UTF-8 whatever the locale
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    status = dispatch(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def dispatch(arguments: list[str]) -> int:
    try:
        if arguments and arguments[0] in COMMANDS:
            from dtexp.cli.commands import run_command

            run_command(arguments)
        elif {"-h", "--help"} & set(arguments):
            print(help_text(arguments))
        elif arguments == ["--version"]:
            print(f"dtexp {__version__}")
        else:
            from dtexp.cli.experiments import run_experiments

            return run_experiments(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (DtexpError, OSError, MemoryError) as problem:
        lines = redact(str(problem) or "Out of memory.").split("\n")
        print("Error:", "\n".join(map(printable, lines)), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
    return 0
