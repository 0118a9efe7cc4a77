"""Arguments in, exit code out."""

import gc
import io
import os
import signal
import sys
import warnings
from contextlib import suppress
from typing import Any, NoReturn

from dtexp import __version__
from dtexp.cli.deferring import defer_imports
from dtexp.cli.help import COMMANDS, help_text
from dtexp.errors import DtexpError, DtexpNotice, printable
from dtexp.language import ENGLISH, LANGUAGES, VARIABLE, language, speaking
from dtexp.passwords import redact
from dtexp.settings.run import check_language

INTERRUPTED = 130
STOPS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]  # heard as Ctrl-C
M_ARENA_MAX = -8  # glibc's number for that option


def main() -> NoReturn:
    # The imports make some 700,000 objects that live to the end; collecting them doubles a run.
    gc.set_threshold(1_000_000)
    defer_imports()
    _reserve_little_memory()
    for stop in STOPS:
        if signal.getsignal(stop) != signal.SIG_IGN:  # as under nohup
            signal.signal(stop, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a file or pipe gets UTF-8 whatever the locale
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    status = dispatch(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def _reserve_little_memory() -> None:
    """`ulimit -v` counts memory that is only reserved: 1 GB by Arrow, 64 MB a thread by glibc."""
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            import ctypes

            os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "64MiB")
            with suppress(AttributeError):
                ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def dispatch(arguments: list[str]) -> int:
    with warnings.catch_warnings():
        show = warnings.showwarning

        def show_notices_plainly(message: Any, kind: type[Warning], *rest: Any) -> None:
            if kind is DtexpNotice:
                print(printable(message), file=sys.stderr)
            else:
                show(message, kind, *rest)

        warnings.showwarning = show_notices_plainly  # type: ignore[assignment]
        warnings.simplefilter("default", DtexpNotice)
        return _run(arguments)


def _run(arguments: list[str]) -> int:
    status = 0
    try:
        arguments, named = _take_language(arguments)
        with speaking(named):
            status = _perform(arguments, named)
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
    return status


def _take_language(arguments: list[str]) -> tuple[list[str], str | None]:
    """Every command takes `--lang zh` and `lang=zh`."""
    rest, named, each = [], None, iter(arguments)
    for argument in each:
        key, equals, value = argument.partition("=")
        if key != "--lang" and (key, equals) != ("lang", "="):
            rest.append(argument)
        elif not (named := value if equals else next(each, "")):
            raise DtexpError(f"{key} needs a language: {' or '.join(LANGUAGES)}.")
    if named in (None, "null"):
        check_language(os.environ.get(VARIABLE), VARIABLE)
        return rest, None
    return rest, check_language(named)


def _perform(arguments: list[str], named: str | None) -> int:
    if arguments and arguments[0] in COMMANDS:
        from dtexp.cli.commands import run_command

        return run_command(arguments)
    if {"-h", "--help"} & set(arguments):
        print(help_text(arguments))
    elif arguments == ["--version"]:
        print(f"dtexp {__version__}")
    else:
        from dtexp.cli.experiments import run_experiments

        # As a setting, it reaches jobs on other machines, and overrules an experiment's own.
        is_set = named is not None or language() != ENGLISH
        return run_experiments([*arguments, *[f"lang={language()}"] * is_set])
    return 0
