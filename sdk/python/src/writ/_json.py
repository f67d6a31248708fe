"""JSON that says exactly what a value holds.

pydantic's own would not do: it writes a Decimal as text and NaN as null, uses up iterators, and lets
a model hide or rewrite a field that the function will read.
"""

import base64
import dataclasses
import json
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from pathlib import PurePath
from typing import Any
from uuid import UUID

from pydantic import AnyUrl, BaseModel, RootModel, TypeAdapter

MAX_LEVELS = 128  # the most that the server takes in any body; it also ends a cycle

_TEXTS = (UUID, PurePath, AnyUrl, IPv4Address, IPv6Address, IPv4Network, IPv6Network)


def encode(value: object) -> bytes:
    """Raises ValueError, naming the place, for a value that JSON cannot hold."""
    try:
        return _write(value, "", 0).encode()
    except UnicodeEncodeError:
        raise ValueError("some text is not valid Unicode") from None


def _write(value: object, path: str, level: int) -> str:
    if level > MAX_LEVELS:
        raise ValueError(f"{path[:60]}… holds itself, or is nested too deep")
    match value:
        case Enum():
            return _write(value.value, path, level + 1)
        case None | bool() | str():
            return json.dumps(value, ensure_ascii=False)
        case int() | float() | Decimal():
            number = Decimal(float.__repr__(value) if isinstance(value, float) else value)
            if not number.is_finite():
                raise ValueError(f"{path} is {number}, not a finite number")
            return str(number)
        case bytes() | bytearray():
            return f'"{base64.b64encode(value).decode()}"'
        case date() | time():
            return json.dumps(value.isoformat())
        case timedelta():
            return TypeAdapter(timedelta).dump_json(value).decode()
        case RootModel():
            return _write(value.root, path, level + 1)
        case BaseModel():
            fields = [(name, held) for name, held in vars(value).items() if name in type(value).model_fields]
            return _object([*fields, *(value.model_extra or {}).items()], path, level)
        case Mapping():
            return _object(value.items(), path, level)
        case list() | tuple() | deque() | Set():
            items = [_write(item, path + "[]", level + 1) for item in value]
            # A set is sorted so that the same call from another process finds its approval.
            return "[" + ",".join(sorted(items) if isinstance(value, Set) else items) + "]"
    if isinstance(value, _TEXTS):
        return json.dumps(str(value), ensure_ascii=False)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return _object(((f.name, getattr(value, f.name)) for f in dataclasses.fields(value)), path, level)
    raise ValueError(f"{path} is a {type(value).__name__}, which has no JSON form")


def _object(members: Iterable[tuple[object, object]], path: str, level: int) -> str:
    written: dict[str, str] = {}
    for key, value in members:
        name = _write(key, f"a key of {path}", level + 1)
        if name[0] in "[{":
            raise ValueError(f"a key of {path} is a {type(key).__name__}, not text or a number")
        if name[0] != '"':
            name = f'"{name}"'
        if name in written:
            raise ValueError(f"{path} has the key {name} twice")
        written[name] = _write(value, f"{path}.{name[1:-1]}" if path else name[1:-1], level + 1)
    return "{" + ",".join(f"{name}:{text}" for name, text in written.items()) + "}"


def decode(data: bytes, fraction: Callable[[str], object]) -> object:
    """Raises ValueError for anything but JSON with one reading."""
    try:
        return json.loads(data, parse_float=fraction, object_pairs_hook=_unique)
    except (RecursionError, ArithmeticError):
        raise ValueError("the JSON is out of bounds") from None


def _unique(members: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(members)
    if len(found) < len(members):
        raise ValueError("a key is repeated")
    return found
