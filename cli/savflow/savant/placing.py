"""Lays a flow out from left to right."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from savflow.savant.canvas import Canvas
from savflow.savant.geometry import Box, Layout, Rect


def lay_out(boxes: Sequence[Box], headings: Mapping[str, Sequence[str]], canvas: Canvas) -> Layout:
    frames = {group: Rect(0, 0, 500, 500) for group in headings}
    return Layout([(230 * at, 164) for at in range(len(boxes))], [box.group for box in boxes], frames)
