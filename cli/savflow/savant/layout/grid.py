"""Gives each vertex of a flow a column and a row. Vertices are numbered so that each follows its inputs.

A connector has no waypoints, so a long one is clear of other steps only if it is level and its row is
empty. The flow is therefore cut into level tracks, longest connectors first, and the tracks are stacked.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from savflow.graph.order import in_order

Inputs = Sequence[Sequence[int]]


def readers_of(inputs: Inputs) -> list[list[int]]:
    readers: list[list[int]] = [[] for _ in inputs]
    for vertex, upstream in enumerate(inputs):
        for source in upstream:
            readers[source].append(vertex)
    return readers


def columns_of(inputs: Inputs, pinned: Collection[int] = ()) -> list[int]:
    """As far left as possible, except that a side input moves right, next to the step that reads it."""
    readers = readers_of(inputs)
    columns: list[int] = []
    private: list[bool] = []  # nothing else reads what leads up to it
    for vertex, upstream in enumerate(inputs):
        columns.append(max([columns[source] + 1 for source in upstream], default=0))
        private.append(
            vertex not in pinned and all(private[source] and len(readers[source]) == 1 for source in upstream)
        )
    for vertex in reversed(range(len(inputs))):
        if private[vertex] and readers[vertex]:
            columns[vertex] = min([columns[reader] for reader in readers[vertex]]) - 1
    return columns


def rows_of(
    inputs: Inputs, columns: Sequence[int], wanted: Mapping[int, int], blocked: Collection[int] = ()
) -> list[int]:
    """`wanted` has the rows at which connectors arrive from outside; `blocked` rows stay empty."""
    tracks = _Tracks(inputs, columns)
    arriving = sorted(wanted, key=wanted.__getitem__)
    for upper, lower in pairwise(arriving):
        if wanted[upper] < wanted[lower]:
            tracks.over[tracks.of[lower]].append(tracks.of[upper])
    rows = tracks.stacked({tracks.of[vertex]: row for vertex, row in wanted.items()}, blocked)
    return [rows[track] for track in tracks.of]


class _Tracks:
    def __init__(self, inputs: Inputs, columns: Sequence[int]) -> None:
        self.of: list[int] = []  # each vertex's track
        self.first: list[int] = []  # each track's first and last column, with the connectors that leave it
        self.last: list[int] = []
        before = _level_connectors(inputs, columns)
        for vertex, column in enumerate(columns):
            if vertex in before:
                self.of.append(self.of[before[vertex]])
                self.last[self.of[vertex]] = column
            else:
                self.of.append(len(self.first))
                self.first.append(column)
                self.last.append(column)
        self.over: list[list[int]] = [[] for _ in self.first]  # the tracks that must be above each
        # Each track's neighbours: how near they should be, whether they belong above it, and which they are.
        self.links: list[list[tuple[tuple[int, int, int], bool, int]]] = [[] for _ in self.first]
        for vertex, upstream in enumerate(inputs):
            self._link(vertex, upstream, before.get(vertex), columns[vertex])

    def _link(self, vertex: int, upstream: Sequence[int], level: int | None, column: int) -> None:
        own = self.of[vertex]
        middle = upstream.index(level) if level is not None else 0.5
        for inlet, source in enumerate(upstream):
            track = self.of[source]
            if track != own:
                self.last[track] = max(self.last[track], column - 1)
                joins = len(upstream) > 1
                # Of two tracks that join, the earlier is nearer; of two that leave, the later one is.
                nearness = (0, column, int(abs(inlet - middle))) if joins else (1, -column, vertex)
                self.links[own].append((nearness, inlet < middle, track))
                self.links[track].append((nearness, inlet > middle, own))
        if len(upstream) == 2:  # more than two enter through one inlet, so their order does not show
            self.over[self.of[upstream[1]]].append(self.of[upstream[0]])

    def _top_to_bottom(self) -> tuple[list[int], dict[int, tuple[int, bool]]]:
        """The tracks in order, and for each the track that it connects to and whether it is above it."""
        anchors: dict[int, tuple[int, bool]] = {}
        seen = [False] * len(self.first)
        stub = [len(links) == 1 and self.first[at] == self.last[at] for at, links in enumerate(self.links)]
        order = []
        for root in range(len(seen)):
            pending = [] if seen[root] else [(root, False)]
            seen[root] = True
            while pending:
                track, opened = pending.pop()
                if opened:
                    order.append(track)
                    continue
                sides: tuple[list[tuple[int, bool]], ...] = [], []
                # A single step that connects only to this track blocks no other, so it can be nearest.
                for _, above, other in sorted(self.links[track], key=lambda link: (not stub[link[2]], link)):
                    if not seen[other]:
                        seen[other] = True
                        anchors[other] = track, above
                        sides[above].append((other, False))
                pending += [*reversed(sides[False]), (track, True), *sides[True]]
        return in_order({track: self.over[track] for track in order}), anchors

    def stacked(self, wanted: Mapping[int, int], blocked: Collection[int]) -> list[int]:
        order, anchors = self._top_to_bottom()
        rows = [-1] * len(order)
        # One more column keeps two tracks in one row from looking like one.
        spans = [
            slice(max(first - 1, 0), last + 1) for first, last in zip(self.first, self.last, strict=True)
        ]
        width = max(self.last, default=0) + 1
        ceiling = [-1] * width
        for track in order:
            span = spans[track]
            row = max(max(ceiling[span]) + 1, wanted.get(track, 0))
            anchor, above = anchors.get(track, (track, True))
            if not above:
                row = max(row, rows[anchor] + 1)
            while row in blocked:
                row += 1
            rows[track] = row
            ceiling[span] = [row] * (span.stop - span.start)
        # Tracks above their anchor are now at the very top, so move them down next to it.
        floor = [max(rows, default=0) + 1] * width
        for track in reversed(order):
            span = spans[track]
            anchor, above = anchors.get(track, (track, False))
            if above and track not in wanted:
                row = min(min(floor[span]), rows[anchor]) - 1
                rows[track] = rows[track] if row in blocked else max(row, rows[track])
            floor[span] = [rows[track]] * (span.stop - span.start)
        return rows


def _level_connectors(inputs: Inputs, columns: Sequence[int]) -> dict[int, int]:
    """For each vertex, the input that shares its row: long connectors first, then the main line."""
    ahead = [0] * len(inputs)
    for vertex in reversed(range(len(inputs))):
        for source in inputs[vertex]:
            ahead[source] = max(ahead[source], ahead[vertex] + 1)
    connectors = sorted(
        # A blend is level with its left input, and a stack with its middle one.
        (
            columns[source] - columns[vertex],
            abs(inlet - (len(upstream) - 1) // 2),
            -ahead[vertex],
            vertex,
            source,
        )
        for vertex, upstream in enumerate(inputs)
        for inlet, source in enumerate(upstream)
    )
    before: dict[int, int] = {}
    continued: set[int] = set()
    for *_, vertex, source in connectors:
        if vertex not in before and source not in continued:
            before[vertex] = source
            continued.add(source)
    return before
