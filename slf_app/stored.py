"""Values that are saved to a file: JSON for the structure, safetensors for arrays, no pickle."""

import json
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationError,
    ValidationInfo,
)

from slf_app.compression import compress, decompress
from slf_app.errors import InputError, quote
from slf_app.files import write_whole

FORMAT_VERSION = 3
Migrations = Mapping[int, Callable[[dict[str, Any]], dict[str, Any]]]
"""For each format version, what brings the content of the version before up to it."""


class Stored(BaseModel):
    """A frozen value that checks itself, however it was made: kernels trust its arrays."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, populate_by_name=True)
    migrations: ClassVar[Migrations] = {}

    @classmethod
    def stored_name(cls) -> str:
        """Part of the format: a class that is renamed must keep answering with its first name."""
        return cls.__name__

    def but(self, **changes: Any) -> Self:
        return type(self)(
            **{name: getattr(self, name) for name in type(self).model_fields} | changes
        )


S = TypeVar("S", bound=Stored)


def _array_of(dtype: type, dimensions: int) -> PlainValidator:
    def check(value: Any, info: ValidationInfo) -> np.ndarray:
        if isinstance(value, str):
            value = (info.context or {}).get(value)
        require(isinstance(value, np.ndarray), "an array is missing")
        require(value.dtype == dtype and value.ndim == dimensions, "an array has the wrong type")
        require(value.dtype.kind != "f" or np.isfinite(value).all(), "a number is not finite")
        return np.require(value, requirements=["C", "A", "W", "E"])

    return PlainValidator(check)


def _set_aside(value: np.ndarray, info: SerializationInfo) -> str:
    arrays: Any = info.context
    same = (name for name, each in arrays.items() if each is value)  # layers share word vectors
    name = next(same, f"{len(arrays):05}")
    arrays[name] = value
    return name


_BY_NAME = PlainSerializer(_set_aside)
Keys = Annotated[np.ndarray, _array_of(np.uint64, 1), _BY_NAME]
KeyMatrix = Annotated[np.ndarray, _array_of(np.uint64, 2), _BY_NAME]
Characters = Annotated[np.ndarray, _array_of(np.uint32, 1), _BY_NAME]
Bytes = Annotated[np.ndarray, _array_of(np.uint8, 1), _BY_NAME]
Ids = Annotated[np.ndarray, _array_of(np.int32, 1), _BY_NAME]
IdMatrix = Annotated[np.ndarray, _array_of(np.int32, 2), _BY_NAME]
CountArray = Annotated[np.ndarray, _array_of(np.int64, 1), _BY_NAME]
ByteMatrix = Annotated[np.ndarray, _array_of(np.int8, 2), _BY_NAME]
HalfMatrix = Annotated[np.ndarray, _array_of(np.float16, 2), _BY_NAME]
Vector = Annotated[np.ndarray, _array_of(np.float32, 1), _BY_NAME]
Matrix = Annotated[np.ndarray, _array_of(np.float32, 2), _BY_NAME]


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def require_indices(indices: np.ndarray, size: int) -> None:
    in_range = not indices.size or (indices.min() >= 0 and indices.max() < size)
    require(in_range, "an index is out of range")


def _checksum(content: str, arrays: dict[str, np.ndarray]) -> int:
    total = zlib.crc32(content.encode())
    for name in sorted(arrays):
        total = zlib.crc32(np.ascontiguousarray(arrays[name]).data, total)
    return total


def to_bytes(value: Stored) -> bytes:
    arrays: dict[str, np.ndarray] = {}
    content = value.model_dump_json(context=arrays, by_alias=True)
    header = {
        "holds": value.stored_name(),
        "version": FORMAT_VERSION,
        "checksum": _checksum(content, arrays),
        "content": content,
    }
    arrays, header["compressed"] = compress(arrays)
    return safetensors.numpy.save(arrays, metadata={"slf": json.dumps(header)})


def save(value: Stored, path: Path) -> None:
    write_whole(path, to_bytes(value))


def load(kind: type[S], path: Path) -> S:
    what = kind.stored_name().lower()
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the path of the {what}.")
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            header = json.loads((file.metadata() or {})["slf"])
            if header["version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path.name}: this {what} has format version {quote(header['version'])}, "
                    f"and this SLF Workbench reads up to {FORMAT_VERSION}. Upgrade to open it."
                )
            require(header["holds"] == kind.stored_name(), "it holds something else")
            arrays = {name: file.get_tensor(name) for name in list(file.keys())}
        arrays = decompress(arrays, header.get("compressed", []))
        require(header["checksum"] == _checksum(header["content"], arrays), "its checksum is wrong")
        content = json.loads(header["content"])
        for version, migrate in sorted(kind.migrations.items()):
            content = migrate(content) if header["version"] < version else content
        return kind.model_validate(content, context=arrays)
    except InputError:
        raise
    except ValidationError as error:
        fault = error.errors()[0]["msg"].removeprefix("Value error, ")
    except safetensors.SafetensorError:
        fault = "it is cut short, or is another kind of file"
    except ValueError as error:
        fault = str(error)
    except (KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        fault = "its header is not ours"
    raise InputError(
        f"{path.name}: this is not an SLF Workbench {what}, or it is damaged ({fault[:200]}). "
        f"Export or copy the {what} again."
    )
