"""NumPy's arrays and Python's lists to and from the protocol's packed arrays."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._session import Floats, frame_bytes

RAGGED_MARK = -1


def _is_ragged(value: Any) -> bool:
    """A list of arrays is packed as it is, since the program checks its members one by one."""
    is_list = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object)
    return is_list and getattr(value, "ndim", 1) > 0 and any(isinstance(x, list | tuple | np.ndarray) for x in value)


def _packed(value: Any, name: str) -> list[Floats]:
    if _is_ragged(value):
        return [np.array([RAGGED_MARK, 1, len(value)], float), *(part for x in value for part in _packed(x, name))]
    array = np.asanyarray(value)
    try:
        if array.dtype.kind not in "biufO":
            raise TypeError
        numbers = np.where(getattr(array, "mask", False), np.nan, np.asarray(array, float))
    except (TypeError, ValueError):
        raise TypeError(f"{name} must hold real numbers, and is a {type(value).__name__} of {array.dtype}") from None
    return [np.array([array.ndim, *(x for size in array.shape for x in (1, size))], float), numbers.ravel()]


def _texts_in(value: Any) -> list[str] | None:
    if isinstance(value, str):
        return [value]
    is_sequence = isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1
    return list(value) if is_sequence and len(value) > 0 and all(isinstance(x, str) for x in value) else None


def write_value_list(values: Mapping[str, Any], file: Path) -> None:
    if not hasattr(values, "keys"):
        raise TypeError(f"{file.stem} must be a dict of values by name")
    with file.open("wb") as out:
        for name in values.keys():
            value = values[name]
            texts = _texts_in(value)
            if texts is None:
                out.write(frame_bytes(name, np.concatenate(_packed(value, name))))
            elif any("\n" in text for text in texts):
                raise ValueError(f"{name} has a text with a line end")
            else:
                out.write(frame_bytes("\n".join([name, *texts])))


class Report(dict[str, Any]):
    """A model's variables by name. Each is a float, an array, or a list of arrays if it is ragged.

    The arrays count from 0. `indices[name]` has the declared ones: a range for each level, or for a ragged array a
    dict of its members' indices.
    """

    def __init__(self, names: list[str], packed: Floats) -> None:
        super().__init__()
        self.indices: dict[str, Any] = {}
        for name in names:
            self[name], self.indices[name], packed = self._unpack(packed)

    def at(self, name: str, *indices: int) -> Any:
        """An element or a row by its declared indices, as in `at("N", 1990, 1)`."""
        value, declared = self[name], self.indices[name]
        for index in indices:
            level = list(declared) if isinstance(declared, dict) else declared[0] if declared else []
            if index not in level:
                raise IndexError(f"{name} has no element {list(indices)}")
            value = value[level.index(index)]
            declared = declared[index] if isinstance(declared, dict) else declared[1:]
        return value

    @classmethod
    def _unpack(cls, packed: Floats) -> tuple[Any, Any, Floats]:
        """The first array, its indices, and what follows it."""
        is_ragged = packed[0] == RAGGED_MARK
        start = 3 if is_ragged else 1 + 2 * int(packed[0])
        ranges = tuple(range(int(first), int(first + size)) for first, size in packed[1:start].reshape(-1, 2))
        rest = packed[start:]
        if not is_ragged:
            shape = [len(level) for level in ranges]
            count = math.prod(shape)
            return rest[:count].reshape(shape) if shape else float(rest[0]), ranges, rest[count:]
        members, indices = [], {}
        for index in ranges[0]:
            member, indices[index], rest = cls._unpack(rest)
            members.append(member)
        return members, indices, rest
