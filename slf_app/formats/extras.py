"""The libraries that only some formats need."""

from importlib import import_module
from types import ModuleType

from slf_app.errors import InputError


def extra(module: str, name: str, purpose: str) -> ModuleType:
    """`name` is that of the extra which installs the module."""
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise InputError(
            f"{purpose} needs a library that is not installed. "
            f"Install it with: pip install 'slf-workbench[{name}]'"
        ) from None
