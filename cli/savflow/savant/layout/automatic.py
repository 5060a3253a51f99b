"""Lays out a whole workflow from left to right.

A block is a group, or the ungrouped steps between groups. Blocks form a grid: a stage is a column of
blocks, and a band is a row of them.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

from savflow.savant.headers import SHORTEST_HEADER, header_height
from savflow.savant.layout import geometry
from savflow.savant.layout.blocks import blocks_of, feeders
from savflow.savant.layout.geometry import (
    GUTTER,
    ORIGIN,
    PADDING,
    ROW,
    STEP_HEIGHT,
    STEP_WIDTH,
    Box,
    CanvasLayout,
    Point,
    Rect,
)
from savflow.savant.layout.grid import columns_of, readers_of, rows_of

_STEEP_RUN = 500  # the room that a connector needs to climb two rows or more
_STEEP_ENTRY_MARGIN = _STEEP_RUN - STEP_WIDTH - PADDING - GUTTER
_MIN_FRAME_WIDTH = 320
_MAX_EMPTY_ROWS = 3  # left at a frame's top so that a connector enters level
_MAX_OUTPUTS_IN_A_ROW = 3


class _Lane:
    """The boxes of one group, or the ungrouped ones, within a block."""

    def __init__(self, group: str | None, members: list[int]) -> None:
        self.group = group
        self.members = members
        self.left = 0  # from the block's left edge
        self.width = 0
        self.head = 0  # from its top to its first row


class _Block:
    def __init__(self, members: list[int], boxes: Sequence[Box], outputs: set[str]) -> None:
        self.members = members
        lanes: dict[str | None, list[int]] = {}
        for at in members:
            lanes.setdefault(boxes[at].group, []).append(at)
        self.lanes = [
            _Lane(group, lanes[group]) for group in sorted(lanes, key=lambda key: key not in outputs)
        ]
        self.output = self.lanes[0].group in outputs
        self.stage = self.band = self.x = self.width = 0


def fresh_layout(boxes: Sequence[Box], headings: Mapping[str, Sequence[str]]) -> CanvasLayout:
    return _Arrangement(boxes, headings).layout()


class _Arrangement:
    def __init__(self, boxes: Sequence[Box], headings: Mapping[str, Sequence[str]]) -> None:
        self.boxes = boxes
        self.headings = headings
        self.readers = readers_of([box.inputs for box in boxes])
        self.outputs = geometry.output_groups(boxes)
        self.blocks = [_Block(members, boxes, self.outputs) for members in blocks_of(boxes)]
        self.block_of = {at: block for block in self.blocks for at in block.members}
        self.inputs = feeders([block.members for block in self.blocks], boxes)
        self.columns = [0] * len(boxes)  # within the block
        self.rows = [0] * len(boxes)  # within the lane
        self.xs = [0] * len(boxes)  # from the block's left edge

    def layout(self) -> CanvasLayout:
        self._choose_bands()
        order = sorted(range(len(self.blocks)), key=lambda block: self.blocks[block].stage)
        passing: dict[int, dict[int, int]] = {}  # by band and row, the stage that a connector leads to
        for block in (self.blocks[index] for index in order):
            self._fill(block, passing.setdefault(block.band, {}))
            self._measure(block)
        self._spread(order)
        return self._in_pixels()

    def _choose_bands(self) -> None:
        fed = {source for upstream in self.inputs for source in upstream}
        ends = [at for at, block in enumerate(self.blocks) if block.output and at not in fed]
        if len(ends) <= _MAX_OUTPUTS_IN_A_ROW:
            # Savant's validator wants output groups at the top, so a few of them share one band.
            for first, second in pairwise(ends):
                if set(self.inputs[first]) & set(self.inputs[second]):
                    self.inputs[second].insert(0, first)
        stages = columns_of(self.inputs)
        # A connector that skips a stage runs along a row of its own, and needs no band.
        nearest = [min((stages[to] for to in readers), default=0) for readers in readers_of(self.inputs)]
        near = [
            [source for source in upstream if nearest[source] == stage]
            for stage, upstream in zip(stages, self.inputs, strict=True)
        ]
        for block, stage, band in zip(self.blocks, stages, rows_of(near, stages, {}), strict=True):
            block.stage, block.band = stage, band

    def _fill(self, block: _Block, passing: dict[int, int]) -> None:
        place = {at: index for index, at in enumerate(block.members)}
        inputs = [
            [place[source] for source in self.boxes[at].inputs if source in place] for at in block.members
        ]
        entered = {place[at] for at in block.members if len(inputs[place[at]]) < len(self.boxes[at].inputs)}
        for at, column in zip(block.members, columns_of(inputs, entered), strict=True):
            self.columns[at] = column
        for row in [row for row, stage in passing.items() if stage <= block.stage]:
            del passing[row]
        for lane in block.lanes:
            self._choose_rows(lane, block, set(passing) if lane is block.lanes[0] else set())
        for at in block.lanes[0].members:
            for reader in self.readers[at]:
                onward = self.block_of[reader]
                if onward.band == block.band and onward.stage > block.stage:
                    passing[self.rows[at]] = max(onward.stage, passing.get(self.rows[at], 0))

    def _choose_rows(self, lane: _Lane, block: _Block, blocked: set[int]) -> None:
        """Adds a placeholder at the edge for each connector that enters or leaves, to keep its row free."""
        boxes, inside = self.boxes, set(lane.members)
        outside = [*dict.fromkeys(to for at in lane.members for to in boxes[at].inputs if to not in inside)]
        leaving = [at for at in lane.members if not inside.issuperset(self.readers[at])]
        place = {at: index for index, at in enumerate((*outside, *lane.members))}
        inputs: list[list[int]] = [[] for _ in outside]
        inputs += [[place[source] for source in boxes[at].inputs] for at in lane.members]
        inputs += [[place[at]] for at in leaving]
        first = min(self.columns[at] for at in lane.members)
        columns = [0] * len(outside) + [self.columns[at] - first + 1 for at in lane.members]
        columns += [max(columns) + 1] * len(leaving)
        wanted = {
            place[at]: self.rows[at]
            for at in outside
            if self.block_of[at] is not block and self.block_of[at].band == block.band
        }
        rows = rows_of(inputs, columns, wanted, blocked)[len(outside) : len(place)]
        empty = min(rows) if min(rows) > _MAX_EMPTY_ROWS and not blocked else 0
        for at, row in zip(lane.members, rows, strict=True):
            self.rows[at] = row - empty

    def _measure(self, block: _Block) -> None:
        boxes, columns = self.boxes, self.columns
        count = max(columns[at] for at in block.members) + 1
        labels, has_step, steep_from = [STEP_WIDTH] * count, [False] * count, [-1] * count
        entered: dict[str | None, int] = {}  # each lane that connectors enter, with the room they need
        for at in block.members:
            box, column = boxes[at], columns[at]
            labels[column] = max(labels[column], min(math.ceil(box.label * 6.5), 260))
            has_step[column] |= not box.marker
            for source in box.inputs:
                feeding, crosses = self.block_of[source], boxes[source].group != box.group
                climbs = abs(self.rows[source] - self.rows[at]) > 1 or feeding.band != block.band
                if crosses:
                    room = _STEEP_ENTRY_MARGIN if climbs else geometry.ENTRY_MARGIN if box.group else 0
                    entered[box.group] = max(room, entered.get(box.group, 0))
                if (climbs or crosses) and feeding is block and not (box.marker or boxes[source].marker):
                    steep_from[column] = max(steep_from[column], columns[source])
        # Savant's validator allows little slack in a frame that nothing enters.
        tight = block.lanes[0].group and not entered and (count > 6 or max(steep_from) >= 0)
        xs = [0]
        for column in range(1, count):
            pitch = geometry.COLUMN if has_step[column] and not tight else geometry.MARKER_COLUMN
            x = xs[-1] + max(pitch, math.ceil((labels[column - 1] + labels[column]) / 2) + 32)
            xs.append(max(x, xs[steep_from[column]] + _STEEP_RUN) if steep_from[column] >= 0 else x)
        for lane in block.lanes:
            first, last = min(columns[at] for at in lane.members), max(columns[at] for at in lane.members)
            content = xs[last] - xs[first] + STEP_WIDTH
            right = PADDING + math.ceil((max(labels[first], labels[last]) - STEP_WIDTH) / 2)
            if lane.group:
                right = max(right, (_MIN_FRAME_WIDTH - content) // 2)
            left = max(right, entered.get(lane.group, 0))
            lane.left, lane.width = xs[first] - left, left + content + right
            lane.head = header_height(self.headings[lane.group], lane.width) + PADDING if lane.group else 0
        edge = min(lane.left for lane in block.lanes)
        for lane in block.lanes:
            lane.left -= edge
        for at in block.members:
            self.xs[at] = xs[columns[at]] - edge
        block.width = max(lane.left + lane.width for lane in block.lanes)

    def _spread(self, order: Sequence[int]) -> None:
        """Puts each block right of its inputs and its left neighbour, then moves it next to what it feeds."""
        blocks, before = self.blocks, [list(upstream) for upstream in self.inputs]
        latest: dict[int, int] = {}
        for index in order:
            if blocks[index].band in latest:
                before[index].append(latest[blocks[index].band])
            latest[blocks[index].band] = index
        after, feeding = readers_of(before), readers_of(self.inputs)
        end_of_work = ORIGIN
        for _ in range(2):  # the second time, output groups in lower bands clear the last stage of the work
            for index in order:
                block = blocks[index]
                start = end_of_work if block.output and block.band and not after[index] else ORIGIN
                block.x = max([start, *(blocks[at].x + blocks[at].width + GUTTER for at in before[index])])
            working = (
                block for block in blocks if not block.output and any(lane.group for lane in block.lanes)
            )
            end_of_work = max((block.x + block.width + GUTTER for block in working), default=ORIGIN)
        for index in reversed(order):
            if feeding[index]:
                blocks[index].x = min(blocks[at].x for at in after[index]) - GUTTER - blocks[index].width

    def _in_pixels(self) -> CanvasLayout:
        bands: dict[int, list[_Block]] = {}
        for block in self.blocks:
            bands.setdefault(block.band, []).append(block)
        positions: list[Point] = [(0, 0)] * len(self.boxes)
        frames: dict[str, Rect] = {}
        top = ORIGIN
        for band in sorted(bands):
            bottom = top
            shared_head = max(block.lanes[0].head for block in bands[band])
            for block in bands[band]:
                y = top
                for lane in block.lanes:
                    head = shared_head if lane is block.lanes[0] else lane.head
                    origin = (-lane.left, head) if lane.group else (block.x, y + head)
                    lowest = 0
                    for at in lane.members:
                        down = self.rows[at] * ROW + (geometry.MARKER_DROP if self.boxes[at].marker else 0)
                        positions[at] = origin[0] + self.xs[at], origin[1] + down
                        lowest = max(lowest, down)
                    height = head + lowest + STEP_HEIGHT + PADDING
                    if lane.group:
                        frames[lane.group] = Rect(block.x + lane.left, y, lane.width, height)
                    y += height + GUTTER
                bottom = max(bottom, y)
            top = bottom
        for group in self.headings:
            if group not in frames:
                frames[group] = Rect(ORIGIN, top, _MIN_FRAME_WIDTH, 2 * SHORTEST_HEADER)
                top += 2 * SHORTEST_HEADER + GUTTER
        # An output group that feeds ungrouped steps may be unable to move right, but it can always move up.
        above: float = ORIGIN
        for group in geometry.misplaced_outputs(frames, self.outputs):
            above -= frames[group].height + GUTTER
            frames[group] = frames[group]._replace(y=above)
        return CanvasLayout(positions, [box.group for box in self.boxes], frames)
