"""Reaching Hugging Face models quietly, with errors that say what to do."""

import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING

from citebench.core.errors import CitebenchError, brief

if TYPE_CHECKING:
    import torch


@cache
def import_transformers() -> ModuleType:
    """Import transformers. Always go through here."""
    # A bare `datasets/` folder on the path, such as ours, passes for the package of that name.
    spec = None if "datasets" in sys.modules else importlib.util.find_spec("datasets")
    if spec is not None and spec.origin is None:
        sys.modules["datasets"] = None  # type: ignore[assignment]
    import transformers

    transformers.logging.set_verbosity_error()
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    return transformers


@contextmanager
def loading(what: str, name: str, option: str) -> Iterator[None]:
    """Turn any failure to fetch or open a model into an error that names `option`."""
    try:
        yield
    except CitebenchError:
        raise
    except Exception as error:
        raise CitebenchError(
            f"Cannot load the {what} {name}: {brief(error)}.",
            "Check the name and your access to huggingface.co (HF_TOKEN for a gated model), "
            f"or give {option} another model or a local folder.",
        ) from error


def choose_device(name: str | None) -> "torch.device":
    """The device that `--device` names; by default the GPU where there is one."""
    import torch

    if name is None or name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise CitebenchError(
            f"The device {name!r} cannot be used: {brief(error)}.",
            "Use --device cpu, or leave it out to take a GPU where there is one.",
        ) from error
