"""What all sets of options share, and a description of each option for flags and forms."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from types import NoneType, UnionType
from typing import Any, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from slf_app.errors import InputError, quote

Condition = Mapping[str, Container[Any]]
"""For each of some options, the values that it must be among."""


class _Given:
    def __contains__(self, value: object) -> bool:
        return value is not None


GIVEN = _Given()
"""In a condition: any value at all."""


def option(
    default: Any,
    title: str,
    description: str,
    *,
    choices: Mapping[str, str] | None = None,
    when: Condition | tuple[Condition, ...] | None = None,
    group: str = "",
    unset: str = "Automatic",
    **bounds: Any,
) -> Any:
    """`choices` maps each value to its name in plain words. `when` gives the values that other
    options must have for this one to matter, or several such conditions of which one will do."""
    extra: Any = {
        "choices": dict(choices or {}),
        "when": when if isinstance(when, tuple) else (dict(when or {}),),
        "group": group,
        "unset": unset,
    }
    return Field(default, title=title, description=description, json_schema_extra=extra, **bounds)


@dataclass(frozen=True)
class Spec:
    name: str
    title: str
    help: str
    default: Any
    kind: type
    many: bool
    choices: dict[str, str]
    when: tuple[Condition, ...]
    """The option matters if any of these holds."""
    group: str
    unset: str
    """What it means to give no value."""
    least: float | None
    most: float | None

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def matters(self, values: Mapping[str, Any]) -> bool:
        return any(
            all(values[name] in wanted for name, wanted in each.items()) for each in self.when
        )

    def from_python(self, value: Any) -> Any:
        if not self.many:
            return str(value) if self.kind is str else value
        if isinstance(value, Mapping):
            return tuple(
                f"{key}={each or ''}"
                for key, given in value.items()
                for each in (given if given and isinstance(given, list | tuple | set) else [given])
            )
        items = value if isinstance(value, list | tuple | set) else str(value).split(",")
        return tuple(str(item).strip() for item in items)

    def in_words(self, value: Any) -> str:
        if self.many:
            return ", ".join(self.choices.get(each, str(each)) for each in value) or "none"
        if self.kind is bool:
            return "yes" if value else "no"
        return self.unset.lower() if value is None else self.choices.get(value, str(value))


class OptionSet(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @property
    def reads_raw_text(self) -> bool:
        """Whether these values call for raw text that the method itself would not read."""
        return False

    @property
    def transductive(self) -> bool:
        """Whether these values let a run see the test text."""
        return False

    @classmethod
    @cache
    def specs(cls) -> dict[str, Spec]:
        specs = {}
        for name, field in cls.model_fields.items():
            kind: Any = field.annotation
            many = get_origin(kind) is tuple
            if many or isinstance(kind, UnionType):
                kind = next(each for each in get_args(kind) if each is not NoneType)
            least, most = (
                next((getattr(each, side) for each in field.metadata if hasattr(each, side)), None)
                for side in ("ge", "le")
            )
            extra: Any = field.json_schema_extra
            title, text = field.title or name, field.description or ""
            specs[name] = Spec(
                name, title, text, field.default, kind, many, least=least, most=most, **extra
            )
        return specs

    @model_validator(mode="after")
    def _values_are_among_the_choices(self) -> Self:
        for spec in self.specs().values():
            value = getattr(self, spec.name)
            for each in value if spec.many else [value]:
                if spec.choices and each is not None and each not in spec.choices:
                    valid = ", ".join(spec.choices)
                    raise ValueError(f"{spec.title}: {quote(each)} is not one of {valid}.")
        return self

    @classmethod
    def from_python(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Keyword arguments, read as their flags are: a list may have commas, a column a number."""
        specs, found = cls.specs(), {}
        for name, value in values.items():
            if name not in specs:
                near = get_close_matches(name, specs, 1)
                advice = f"Did you mean {near[0]}?" if near else f"Choose from {', '.join(specs)}."
                raise InputError(f"{quote(name)} is not an option. {advice}")
            if value is not None:
                found[name] = specs[name].from_python(value)
        return found

    @classmethod
    def checked(cls, **values: Any) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            fault = error.errors()[0]
            cause = fault["msg"].removeprefix("Value error, ")
            if fault["loc"]:
                spec = cls.specs().get(str(fault["loc"][0]))
                cause = f"{spec.title if spec else fault['loc'][0]}: {cause.lower()}."
            raise InputError(cause) from None

    def but(self, **changes: Any) -> Self:
        return self.checked(**{**self.model_dump(), **changes})
