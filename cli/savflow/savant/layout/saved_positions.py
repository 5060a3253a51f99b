"""Keeps the positions in `canvas.json`, and finds each new step a free place beside its inputs."""

import math
from collections.abc import Iterator, Mapping, Sequence

from savflow.savant.canvas import Canvas, position_of, size_of
from savflow.savant.headers import SHORTEST_HEADER
from savflow.savant.layout import geometry
from savflow.savant.layout.automatic import fresh_layout
from savflow.savant.layout.geometry import (
    COLUMN,
    GUTTER,
    ORIGIN,
    PADDING,
    STEP_HEIGHT,
    STEP_WIDTH,
    Box,
    CanvasLayout,
    Point,
    Rect,
)
from savflow.savant.layout.grid import readers_of

_CELL = 512  # the cell size of the grid used to find neighbours
_LARGEST_NOTE = 20 * _CELL
_CLEAR_ACROSS, _CLEAR_DOWN = 20, 45


def lay_out(boxes: Sequence[Box], headings: Mapping[str, Sequence[str]], canvas: Canvas) -> CanvasLayout:
    placing = _Placing(boxes, headings, canvas)
    if not placing.absolute:
        return fresh_layout(boxes, headings)
    return placing.layout() or fresh_layout(boxes, headings)._replace(afresh=True)


class _Placing:
    def __init__(self, boxes: Sequence[Box], headings: Mapping[str, Sequence[str]], canvas: Canvas) -> None:
        self.boxes = boxes
        self.headings = headings
        self.canvas = canvas
        drawn = {
            group: Rect(*position, *size)
            for group, node in canvas.groups.items()
            if (position := position_of(node)) and (size := size_of(node))
        }
        self.frames = {group: drawn[group] for group in headings if group in drawn}
        self.parents = [box.group for box in boxes]
        self.positions: dict[int, Point] = {}
        self.absolute: dict[int, Point] = {}
        self.cells: dict[tuple[int, int], list[tuple[Rect, str | None]]] = {}
        self.notes: set[Rect] = set()  # a new step avoids them, but a frame may grow under one
        for at, box in enumerate(boxes):
            saved = canvas.steps.get(box.key)
            if not saved or saved.x is None or saved.y is None or (saved.group and saved.group not in drawn):
                continue
            if box.marker and box.inputs[0] not in self.absolute:
                continue
            left, top = drawn[saved.group][:2] if saved.group else (0, 0)
            if saved.group == box.group or (box.marker and not saved.group):
                self.parents[at] = saved.group
                self._put(at, (left + saved.x, top + saved.y), (saved.x, saved.y))
            elif not box.group and saved.group not in headings:  # its frame is gone
                self._put(at, (left + saved.x, top + saved.y))

    def layout(self) -> CanvasLayout | None:
        """None if the saved positions leave no room, or break a rule that Savant's validator insists on."""
        boxes = self.boxes
        new = {at for at in range(len(boxes)) if at not in self.absolute}
        if new:
            self._occupy_notes()
            limits = self._limits(new)
            for at in sorted(new):
                group = boxes[at].group
                if group and group not in self.frames:
                    self._add_group(group, limits)
                elif at not in self.absolute and not self._add(at, limits.get(at)):
                    return None
        outputs = geometry.output_groups(boxes)
        for at, box in enumerate(boxes):
            for source in box.inputs:
                matters = at in new or source in new or box.group in outputs
                if matters and self.absolute[at][0] <= self.absolute[source][0]:
                    return None
        if len(self.frames) < len(self.headings) or geometry.misplaced_outputs(self.frames, outputs):
            return None
        return CanvasLayout([self.positions[at] for at in range(len(boxes))], self.parents, self.frames)

    def _limits(self, new: set[int]) -> dict[int, tuple[float, int, float]]:
        """For each new box that leads to a saved one: that one's x, its distance in connectors, and its y."""
        readers = readers_of([box.inputs for box in self.boxes])
        limits: dict[int, tuple[float, int, float]] = {}
        for at in sorted(new, reverse=True):
            ahead = [(self.absolute[to][0], 0, self.absolute[to][1]) for to in readers[at] if to not in new]
            ahead += [limits[to] for to in readers[at] if to in limits]
            if ahead:
                x, _, y = min(ahead)
                limits[at] = x, max(hops for _, hops, _ in ahead) + 1, y
        return limits

    def _add(self, at: int, limit: tuple[float, int, float] | None) -> bool:
        box = self.boxes[at]
        frame = self.frames[box.group] if box.group else None
        after = max((self.absolute[source][0] for source in box.inputs), default=-math.inf)
        if box.inputs:
            source = box.inputs[0]
            x = after + (geometry.MARKER_COLUMN if box.marker else COLUMN)
            y = self.absolute[source][1] + geometry.MARKER_DROP * (box.marker - self.boxes[source].marker)
        else:
            x, y = (limit[0] - COLUMN * limit[1], limit[2]) if limit else (ORIGIN, ORIGIN)
        if frame:
            entered = any(self.boxes[source].group != box.group for source in box.inputs)
            x = max(x, frame.x + (geometry.ENTRY_MARGIN if entered else PADDING))
            y = max(min(y, frame.bottom - STEP_HEIGHT - PADDING), frame.y + SHORTEST_HEADER + PADDING)
            after = max(after, frame.x)
        if limit and after > -math.inf:
            x = min(x, after + (limit[0] - after) / (limit[1] + 1))
        if not frame or not box.group:
            self._put(at, self._free_below(_box_at(x, y), None)[:2])
            return True
        # Where the frame cannot grow to the right, the step goes into a new row at its right edge.
        for left in (x, max(frame.right - STEP_WIDTH - PADDING, after + 1)):
            place = self._free_below(_box_at(left, y), box.group)
            width, height = place.right + PADDING - frame.x, place.bottom + PADDING - frame.y
            grown = frame._replace(width=max(frame.width, width), height=max(frame.height, height))
            in_the_way = (other for other in self._obstacles(grown, box.group) if other not in self.notes)
            if grown == frame or all(other.overlaps(frame) for other in in_the_way):
                self.frames[box.group] = grown
                self._put(at, place[:2], (place.x - frame.x, place.y - frame.y))
                return True
        return False

    def _add_group(self, group: str, limits: Mapping[int, tuple[float, int, float]]) -> None:
        """Lays a new group out by itself, then finds room for its frame."""
        members = [at for at, box in enumerate(self.boxes) if box.group == group]
        outside = sorted({source for at in members for source in self.boxes[at].inputs}.difference(members))
        place = {at: index for index, at in enumerate((*outside, *members))}
        alone = [Box("", (), None, 0, "source") for _ in outside]
        for at in members:
            alone.append(self.boxes[at]._replace(inputs=tuple(place[to] for to in self.boxes[at].inputs)))
        inner = fresh_layout(alone, {group: self.headings[group]})
        frame = inner.frames[group]
        feeding = [
            self.frames.get(self.boxes[at].group or "") or _box_at(*self.absolute[at])
            for at in outside
            if at in self.absolute
        ]
        ahead = [limits[at][0] for at in members if at in limits]
        if feeding:
            frame = frame._replace(
                x=max(rect.right for rect in feeding) + GUTTER, y=min(rect.y for rect in feeding)
            )
        elif ahead:
            frame = frame._replace(x=min(ahead) - GUTTER - frame.width)
        while others := list(self._obstacles(frame, group)):
            if feeding and not ahead:
                frame = frame._replace(x=max(other.right for other in others) + GUTTER)
            else:
                frame = frame._replace(y=max(other.bottom for other in others) + GUTTER)
        self.frames[group] = frame
        for at in members:
            x, y = inner.positions[place[at]]
            self.parents[at] = group
            self._put(at, (frame.x + x, frame.y + y), (x, y))

    def _free_below(self, rect: Rect, group: str | None) -> Rect:
        while True:
            around = Rect(
                rect.x - _CLEAR_ACROSS, rect.y - 1, rect.width + 2 * _CLEAR_ACROSS, rect.height + _CLEAR_DOWN
            )
            others = [other for other, _ in self._occupants(around)]
            others += [frame for frame in self.frames.values() if not group and frame.overlaps(around)]
            if not others:
                return rect
            rect = rect._replace(y=max(other.bottom for other in others) + geometry.ROW - STEP_HEIGHT)

    def _obstacles(self, rect: Rect, group: str) -> Iterator[Rect]:
        """The frames, steps and notes that overlap `rect` and are not part of `group`."""
        yield from (frame for other, frame in self.frames.items() if other != group and frame.overlaps(rect))
        yield from (other for other, owner in self._occupants(rect) if owner != group)

    def _occupants(self, rect: Rect) -> Iterator[tuple[Rect, str | None]]:
        return (
            entry for cell in self._cells_under(rect) for entry in self.cells[cell] if entry[0].overlaps(rect)
        )

    def _cells_under(self, rect: Rect) -> list[tuple[int, int]]:
        across, down = _span(rect.x, rect.right), _span(rect.y, rect.bottom)
        if len(across) * len(down) > len(self.cells):
            return list(self.cells)
        return [(x, y) for x in across for y in down if (x, y) in self.cells]

    def _put(self, at: int, absolute: Point, relative: Point | None = None) -> None:
        self.absolute[at] = absolute
        self.positions[at] = relative or absolute
        self._occupy(_box_at(*absolute), self.boxes[at].group)

    def _occupy_notes(self) -> None:
        for note, group in self.canvas.notes.values():
            left, top = position_of(self.canvas.groups.get(group or "", {})) or (0, 0)
            (x, y), (width, height) = position_of(note) or (0, 0), size_of(note) or (STEP_WIDTH, STEP_HEIGHT)
            rect = Rect(left + x, top + y, min(width, _LARGEST_NOTE), min(height, _LARGEST_NOTE))
            self.notes.add(rect)
            self._occupy(rect, group)

    def _occupy(self, rect: Rect, group: str | None) -> None:
        for x in _span(rect.x, rect.right):
            for y in _span(rect.y, rect.bottom):
                self.cells.setdefault((x, y), []).append((rect, group))


def _box_at(x: float, y: float) -> Rect:
    return Rect(x, y, STEP_WIDTH, STEP_HEIGHT)


def _span(low: float, high: float) -> range:
    return range(int(low // _CELL), int(high // _CELL) + 1)
