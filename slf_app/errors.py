"""The one error that is the user's to fix."""


class InputError(ValueError):
    """Bad input. The message names the cause and the way out, and is shown without a traceback."""


def quote(text: object, limit: int = 60) -> str:
    """A piece of the user's text, short and on one line, for a message."""
    flat = " ".join(str(text)[: 4 * limit].split())
    return f'"{flat[:limit]}…"' if len(flat) > limit else f'"{flat}"'
