"""The module that a node's file imports as `node_designer`. It sees every name here."""

# ruff: noqa: F401

from savflow.flowfile.sdk.controls import (
    ActionOption,
    AvailableArtifacts,
    AvailableSecrets,
    ColumnActionInput,
    ColumnActionRow,
    ColumnActionValue,
    ColumnSelector,
    FilePicker,
    FlowfileInComponent,
    IncomingColumns,
    MultiSelect,
    NumericInput,
    SecretResolutionError,
    SecretSelector,
    SingleSelect,
    SliderInput,
    TextInput,
    ToggleSwitch,
)
from savflow.flowfile.sdk.nodes import (
    Artifact,
    CustomNodeBase,
    NodeSettings,
    NodeSettingsBuilder,
    Section,
    SectionBuilder,
    VisibleWhen,
)
from savflow.flowfile.sdk.types import DataType, TypeGroup, Types, normalize_type_spec

create_section = Section
create_node_settings = NodeSettings
