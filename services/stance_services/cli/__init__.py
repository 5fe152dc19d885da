"""The `stream-stance` command. Each module in `commands` adds one subcommand."""

import importlib
import logging
import os
import pkgutil
import signal
import sys

import typer

from stance_services.cli import commands
from stance_services.cli.registry import Panel, app
from stream_stance.errors import StanceError

_OFFLINE_EXTRA = {"onnx", "optimum", "safetensors", "sentencepiece", "sklearn", "torch", "transformers"}


def application() -> typer.Typer:
    """The command line with all its subcommands."""
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    app.registered_commands.sort(key=lambda one: list(Panel).index(Panel(str(one.rich_help_panel))))
    return app


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    for package in ("stream_stance", "stance_offline", "stance_services"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        application()(prog_name="stream-stance")
    except StanceError as error:
        from stance_services.terminal import plain

        sys.exit(f"Error: {plain(str(error))}")
    except KeyboardInterrupt:  # while the commands were being loaded
        sys.exit(128 + signal.SIGINT)
    except ModuleNotFoundError as error:
        if str(error.name).partition(".")[0] not in _OFFLINE_EXTRA:
            raise
        sys.exit("Error: this command needs the offline extra. In the checkout: pip install '.[offline]'")
    except OSError as error:
        where = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        sys.exit(f"Error: {where}{error.strerror or error}")
