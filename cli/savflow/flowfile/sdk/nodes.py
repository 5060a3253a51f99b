"""A custom node's base class, and the sections that contain its controls."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict

from savflow.flowfile.sdk.controls import FlowfileInComponent

Member = TypeVar("Member")


class Artifact(NamedTuple):
    name: str
    type: str | None = None


class VisibleWhen(BaseModel):
    field: str
    equals: Any = True


class _Container(BaseModel):
    model_config = ConfigDict(extra="allow", arbitrary_types_allowed=True)

    def members(self, kind: type[Member]) -> dict[str, Member]:
        return {name: value for name, value in self if isinstance(value, kind)}


class Section(_Container):
    title: str | None = None
    description: str | None = None
    hidden: bool = False
    visible_when: VisibleWhen | None = None
    layout: Literal["vertical", "horizontal"] = "vertical"

    def __call__(self, **controls: FlowfileInComponent) -> Section:
        for name, control in controls.items():
            setattr(self, name, control)
        return self

    def get_components(self) -> dict[str, FlowfileInComponent]:
        return self.members(FlowfileInComponent)


class Population(NamedTuple):
    unknown_sections: list[str]
    unknown_components: list[str]
    applied_count: int

    @property
    def has_drift(self) -> bool:
        return bool(self.unknown_sections or self.unknown_components)


class NodeSettings(_Container):
    def populate_values(self, values: dict[str, Any]) -> NodeSettings:
        self.populate_values_report(values)
        return self

    def populate_values_report(self, values: dict[str, Any]) -> Population:
        sections, unknown, applied = self.members(Section), [], 0
        for key in values.keys() & sections.keys():
            controls = sections[key].get_components()
            for name, value in values[key].items():
                if name in controls:
                    controls[name].set_value(value)
                    applied += 1
                else:
                    unknown.append(f"{key}.{name}")
        return Population(sorted(values.keys() - sections.keys()), sorted(unknown), applied)

    def get_all_components(self) -> dict[str, FlowfileInComponent]:
        found: dict[str, FlowfileInComponent] = {}
        for section in self.members(Section).values():
            for name, control in section.get_components().items():
                found.setdefault(name, control)
        return found

    def get_value(self, name: str) -> Any:
        return getattr(self.get_all_components().get(name), "value", None)

    def has_sections(self) -> bool:
        return bool(self.members(Section))

    def is_empty(self) -> bool:
        return not self.has_sections()


class SectionBuilder:
    def __init__(self, title: str | None = None, description: str | None = None, **others: Any) -> None:
        self._section = Section(title=title, description=description, **others)

    def add_component(self, name: str, component: FlowfileInComponent) -> SectionBuilder:
        self._section(**{name: component})
        return self

    def build(self) -> Section:
        return self._section


class NodeSettingsBuilder:
    def __init__(self) -> None:
        self._sections: dict[str, Section] = {}

    def add_section(self, name: str, section: Section) -> NodeSettingsBuilder:
        self._sections[name] = section
        return self

    def build(self) -> NodeSettings:
        return NodeSettings(**self._sections)


class CustomNodeBase(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True, defer_build=True)

    node_name: str
    settings_schema: NodeSettings | None = None
    number_of_inputs: int = 1
    input_labels: list[str] = []
    number_of_outputs: int = 1
    output_names: list[str] = ["main"]
    environment: str = "local"
    dependencies: list[str] = []
    example_inputs: list[dict[str, Any]] | None = None
    example_settings: dict[str, Any] | None = None
    publishes: list[Any] = []
    requires_data_for_prediction: bool = False
    node_type: str = "process"
    transform_type: str = "wide"
    node_category: str = "Custom"
    node_group: str | None = "custom"
    node_icon: str = "user-defined-icon.png"
    title: str | None = "Custom Node"
    intro: str | None = "A custom node for data processing"
    author: str | None = None
    version: str | None = None
    tags: list[str] = []
    requires_kernel: bool = False
    kernel_id: str | None = None
    accessed_secrets: set[str] = set()

    @property
    def item(self) -> str:
        return self.node_name.lower().replace(" ", "_")

    @property
    def uses_kernel(self) -> bool:
        return self.environment == "kernel" or self.requires_kernel or self.kernel_id is not None

    def __setattr__(self, name: str, value: Any) -> None:
        # In a kernel, the class is a plain one.
        plain = self.uses_kernel and not name.startswith("_")
        (object if plain else BaseModel).__setattr__(self, name, value)

    def example_artifacts(self) -> dict[str, Any] | None:
        return None

    def predict_output_schema(self, *inputs: Any) -> Any:
        return None

    def process(self, *inputs: Any) -> Any:
        raise NotImplementedError("the node has no `process` method")
