"""The controls of a node's form."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, PrivateAttr, SecretStr

from savflow.flowfile.sdk.types import normalize_type_spec


class SecretResolutionError(Exception):
    pass


class IncomingColumns:
    pass


class AvailableSecrets:
    pass


class AvailableArtifacts:
    def __init__(self, scope: str = "upstream", type: str | list[str] | None = None) -> None:
        self.scope, self.type = scope, type


class ActionOption(NamedTuple):
    value: str
    label: str


class ColumnActionRow(BaseModel):
    column: str = ""
    action: str = ""
    output_name: str = ""


class ColumnActionValue(BaseModel):
    rows: list[ColumnActionRow] = []
    group_by_columns: list[str] = []
    order_by_column: str | None = None


class FlowfileInComponent(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True, defer_build=True)

    label: str | None = None
    value: Any = None

    def model_post_init(self, context: Any, /) -> None:
        self.set_value(self._unset() if self.value is None else self.value)

    def set_value(self, value: Any) -> FlowfileInComponent:
        self.value = value
        return self

    def _unset(self) -> Any:
        return copy.copy(getattr(self, "default", None))


class TextInput(FlowfileInComponent):
    default: str | None = ""
    placeholder: str | None = ""


class FilePicker(TextInput):
    mode: str = "open"
    file_types: list[str] = []
    allow_directory: bool = False


class NumericInput(FlowfileInComponent):
    default: float | None = None
    min_value: float | None = None
    max_value: float | None = None


class SliderInput(NumericInput):
    min_value: float = 0
    max_value: float = 100
    step: float = 1

    def _unset(self) -> Any:
        return self.min_value if self.default is None else self.default


class ToggleSwitch(FlowfileInComponent):
    default: bool = False
    description: str | None = None

    def __bool__(self) -> bool:
        return bool(self.value)


class SingleSelect(FlowfileInComponent):
    options: Any
    default: Any = None


class MultiSelect(FlowfileInComponent):
    options: Any
    default: list[Any] = []


class _OfColumns(FlowfileInComponent):
    data_types: Any = "ALL"

    @property
    def data_types_filter(self) -> str | list[str]:
        return normalize_type_spec(self.data_types)


class ColumnSelector(_OfColumns):
    required: bool = False
    multiple: bool = False


class ColumnActionInput(_OfColumns):
    actions: list[Any] = []
    output_name_template: str = "{column}_{action}"
    show_group_by: bool = False
    show_order_by: bool = False

    def set_value(self, value: Any) -> FlowfileInComponent:
        return super().set_value(ColumnActionValue.model_validate(value or {}))


class SecretSelector(FlowfileInComponent):
    options: Any = AvailableSecrets
    required: bool = False
    description: str | None = None
    name_prefix: str | None = None
    _resolve: Callable[[str], SecretStr] | None = PrivateAttr(None)

    def resolve_with(self, resolve: Callable[[str], SecretStr]) -> None:
        self._resolve = resolve

    @property
    def secret_value(self) -> SecretStr | None:
        if not self.value:
            return None
        if self._resolve is None:
            raise ValueError("a secret can be read only while the node runs")
        return self._resolve(self.value)
