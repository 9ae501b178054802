"""The values inside a record, and paths such as `messages[].content` that name them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

Key = tuple[str | int, ...]
"""The way to one value: names of fields and positions in lists."""

_WORD = r"[^\W\d_]{2}"
_TEXT = re.compile(
    rf"{_WORD}\S*\s.*?{_WORD}|\w@\w+\.\w|[\u0e00-\u0e7f\u3040-\u9fff]{{2}}", re.DOTALL
)
_JUDGED_CHARS = 300


def looks_like_text(value: object) -> bool:
    """Two words, an e-mail address, or writing that has no spaces. A full name is enough."""
    return isinstance(value, str) and (
        len(value) > _JUDGED_CHARS or _TEXT.search(value) is not None
    )


def leaves(value: Any, key: Key = ()) -> Iterator[tuple[Key, Any]]:
    """Every value that holds no others, in the record's order."""
    if isinstance(value, Mapping) and value:
        for name, each in value.items():
            yield from leaves(each, (*key, str(name)))
    elif isinstance(value, list | tuple) and value:
        for position, each in enumerate(value):
            yield from leaves(each, (*key, position))
    else:
        yield key, value


def with_leaves(value: Any, new: Mapping[Key, Any], key: Key = ()) -> Any:
    """A copy in which the values at these keys are replaced."""
    if not new:
        return value
    if isinstance(value, Mapping):
        return {name: with_leaves(each, new, (*key, str(name))) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(with_leaves(each, new, (*key, at)) for at, each in enumerate(value))
    return new.get(key, value)


def key_and_value_at(record: Mapping[str, Any], path: str) -> tuple[Key, Any]:
    """The key and the value that a name such as doc.text or parts[0] leads to, or None for the
    value. A field that is itself called so comes first."""
    key = list[str | int]()
    value: Any = record
    for step in [path] if path in record else re.findall(r"[^.\[\]]+", path) or [path]:
        if isinstance(value, list) and step.isdecimal() and int(step[:9]) < len(value):
            key.append(int(step[:9]))
            value = value[int(step[:9])]
        elif isinstance(value, Mapping) and step in value:
            key.append(step)
            value = value[step]
        else:
            return (), None
    return tuple(key), value


def exact_path(key: Key) -> str:
    """The name that `key_and_value_at` takes."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in key)
    return "".join(steps).removeprefix(".")


@lru_cache(4096)
def general_path(key: Key) -> str:
    """With [] for any position in a list, as users choose fields."""
    steps = ("[]" if isinstance(step, int) else f".{step}" for step in key)
    return "".join(steps).removeprefix(".")


@lru_cache(4096)
def _comparable(path: str) -> str:
    """Letter case, spaces and the brackets of lists make no difference."""
    return re.sub(r"[^\w.]|_", "", path).casefold()


def is_within(path: str, chosen: str) -> bool:
    """Label Studio's fields may be named with or without its "data"."""
    names = (_comparable(chosen), _comparable(chosen).removeprefix("data."))
    return f"{_comparable(path)}.".startswith(tuple(f"{name}." for name in names))


@dataclass(frozen=True)
class FieldChoice:
    """The fields of each record that are wanted, in the place of its one usual text."""

    paths: tuple[str, ...] = ()
    """One takes all that lies under it. A number is a column's position, from 1."""
    everything: bool = False

    @classmethod
    def of(cls, paths: Iterable[str], everything: bool) -> "FieldChoice | None":
        """None if nothing is chosen."""
        listed = (paths,) if isinstance(paths, str) else tuple(paths)
        return cls(listed, everything) if listed or everything else None

    def naming(self, key: Key, columns: Iterable[str]) -> list[str]:
        """Those of the paths that take this value, in a record with these columns."""
        path = general_path(key)
        return [
            each
            for each in self.paths
            if is_within(path, each)
            or (each.isdecimal() and key[:1] == tuple(columns)[int(each) - 1 : int(each)])
        ]
