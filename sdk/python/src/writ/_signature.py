"""A function's parameters as a tool's arguments: their schema, and their values in one call."""

import copy
import inspect
import logging
from collections.abc import Callable, Collection
from inspect import BoundArguments, Parameter
from types import SimpleNamespace
from typing import Annotated, Any, cast, get_type_hints

from pydantic import TypeAdapter
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema
from typing_extensions import NotRequired, TypedDict

from ._errors import WritError

log = logging.getLogger("writ")


class Signature:
    def __init__(self, function: Callable[..., object], ignore: Collection[str]) -> None:
        self._function = function
        self._signature = inspect.signature(function)
        names = list(self._signature.parameters)
        if unknown := set(ignore) - set(names):
            raise TypeError(f"{function.__name__} has no parameter {min(unknown)} to ignore")
        receiver = names[:1] if _is_unbound_method(function) and names[:1] in (["self"], ["cls"]) else []
        self._judged = [p for p in self._signature.parameters.values() if p.name not in (*ignore, *receiver)]

    def bind(self, args: tuple[object, ...], kwargs: dict[str, object]) -> tuple[BoundArguments, dict[str, object]]:
        """Returns what to run the function with, and what to have judged. They share copies that nobody else holds."""
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        judged: dict[str, object] = {}
        copies: dict[int, object] = {}
        for p in self._judged:
            value = bound.arguments[p.name]
            if value is p.default and isinstance(value, FieldInfo):
                if value.is_required():
                    raise TypeError(f"missing a required argument: {p.name!r}")
                value = value.get_default(call_default_factory=True, validated_data=judged)
            try:
                bound.arguments[p.name] = value = copy.deepcopy(value, copies)
            except Exception as error:
                raise WritError(f"Writ cannot be asked: {p.name} cannot be copied ({error}).", "malformed") from error
            members = value if p.kind is Parameter.VAR_KEYWORD else {p.name: value}
            if twice := members.keys() & judged.keys():
                raise WritError(f"Writ cannot be asked: two arguments are named {min(twice)}.", "malformed")
            judged.update(members)
        return bound, judged

    def schema(self) -> dict[str, Any]:
        """Not for import time, when an annotation may name a class that is still to come."""
        fields = {p.name: self._field(p) for p in self._judged if p.kind is not Parameter.VAR_KEYWORD}
        schema = _schema(cast(Any, TypedDict)("Arguments", fields))
        del schema["title"]
        return schema

    def _field(self, p: Parameter) -> object:
        hint: Any = Any
        if p.annotation is not Parameter.empty:
            # One at a time, so that an annotation which only a type checker can read costs no other its type.
            alone = SimpleNamespace(__annotations__={p.name: p.annotation})
            names = getattr(inspect.unwrap(self._function), "__globals__", {})
            try:
                hint = get_type_hints(alone, names, include_extras=True)[p.name]
                _schema(hint)
            except Exception as error:
                log.warning("%s: %s is registered without a type: %s", self._function.__name__, p.name, error)
                hint = Any
        if p.kind is Parameter.VAR_POSITIONAL:
            return list[hint]
        required = p.default is Parameter.empty
        if isinstance(p.default, FieldInfo):
            hint, required = Annotated[hint, p.default], p.default.is_required()
        return hint if required else NotRequired[hint]


def _is_unbound_method(function: Callable[..., object]) -> bool:
    owner = function.__qualname__.rpartition(".")[0]
    return bool(owner) and not owner.endswith("<locals>") and not inspect.ismethod(function)


def _schema(hint: object) -> dict[str, Any]:
    return TypeAdapter(cast(Any, hint)).json_schema(by_alias=False, schema_generator=_AsSent)


class _AsSent(GenerateJsonSchema):
    """Describes values as `_json` writes them."""

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> JsonSchemaValue:
        given = super().decimal_schema(schema)
        return next((branch for branch in given.get("anyOf", []) if branch.get("type") == "number"), {"type": "number"})

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        # A default such as the time of day would make a new version at every start.
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: object) -> bool:
        return False
