"""The `citebench` command."""

import importlib
import importlib.util
import logging
import sys

import typer

from citebench.core.console import log, printable, stderr
from citebench.core.errors import CitebenchError

_COMMANDS = "demo run resume score compare report probe build judge-check attention cache"

app = typer.Typer(
    help="Measure whether a language model's answers really rest on a long context.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.callback()
def _options() -> None:
    pass


for _name in _COMMANDS.split():
    _function = _name.replace("-", "_")
    if importlib.util.find_spec(f"citebench.cli.{_function}"):
        app.command(_name)(
            getattr(importlib.import_module(f"citebench.cli.{_function}"), _function)
        )


class _Printer(logging.Handler):
    """Prints each distinct message once."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = printable(record.getMessage())
        if message not in self._seen:
            self._seen.add(message)
            if record.levelno >= logging.WARNING:
                stderr.print(f"Warning: {message}", style="yellow", soft_wrap=True)
            else:
                stderr.print(message, soft_wrap=True)


def main() -> None:
    printer = _Printer()
    log.addHandler(printer)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(prog_name="citebench")
    except CitebenchError as error:
        stderr.print(f"Error: {printable(error.cause)}", style="red", soft_wrap=True)
        stderr.print(printable(error.remedy), soft_wrap=True)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        log.removeHandler(printer)
        log.propagate = True
