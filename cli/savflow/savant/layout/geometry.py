"""The input and output types of a layout, and its measurements in canvas pixels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from savflow.savant.file_format import MARKER

Point = tuple[float, float]

ORIGIN = 40
STEP_WIDTH, STEP_HEIGHT = 130, 145  # the box that a step takes up, with its label
COLUMN = 230
MARKER_COLUMN = 190
MARKER_DROP = 24  # puts a branch marker's ports level with a step's
ROW = 216  # leaves the 190 that Savant's validator wants under a row of markers too
PADDING = 48
ENTRY_MARGIN = 180  # room at a frame's left for the connectors that enter it
GUTTER = 80


class Box(NamedTuple):
    """A step or a branch marker. A layout takes them in a list, each after its inputs."""

    key: str
    inputs: tuple[int, ...]  # places in that list, in the order of the inlets
    group: str | None
    label: int  # the characters in its title
    type: str

    @property
    def marker(self) -> bool:
        return self.type == MARKER


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    def overlaps(self, other: Rect) -> bool:
        return (
            self.x < other.right and other.x < self.right and self.y < other.bottom and other.y < self.bottom
        )


class CanvasLayout(NamedTuple):
    positions: Sequence[Point]  # relative to the frame in `parents`, if there is one
    parents: Sequence[str | None]
    frames: Mapping[str, Rect]
    afresh: bool = False  # the saved positions could not be used

    def absolute(self, box: int) -> Point:
        (x, y), parent = self.positions[box], self.parents[box]
        return (x, y) if parent is None else (x + self.frames[parent].x, y + self.frames[parent].y)


def output_groups(boxes: Sequence[Box]) -> set[str]:
    """The groups that contain a destination and feed no other group."""
    holding = {box.group for box in boxes if box.group and box.type == "destination"}
    return holding - {
        boxes[source].group
        for box in boxes
        if box.group
        for source in box.inputs
        if boxes[source].group != box.group
    }


def misplaced_outputs(frames: Mapping[str, Rect], outputs: set[str]) -> list[str]:
    """The output groups below the rightmost other group, which Savant's validator refuses."""
    others = [frame for group, frame in frames.items() if group not in outputs]
    if not others:
        return []
    # Which of two frames is the rightmost can be judged by either edge.
    left, right = max(frame.x for frame in others), max(frame.right for frame in others)
    last = [frame for frame in others if frame.x == left or frame.right == right]
    return [
        group
        for group, frame in frames.items()
        if group in outputs
        and any(frame.x < over.right and over.x < frame.right and frame.y > over.bottom + 60 for over in last)
    ]
