"""Splits a workflow into blocks that follow one another: groups, and the ungrouped steps between them."""

from collections.abc import Sequence

from savflow.graph.order import in_order
from savflow.savant.layout.geometry import Box
from savflow.savant.layout.grid import readers_of


def blocks_of(boxes: Sequence[Box]) -> list[list[int]]:
    """Each block's boxes; a block comes after those that feed it. Groups that feed each other share one."""
    if not any(box.group for box in boxes):
        return [list(range(len(boxes)))] if boxes else []
    by_group: dict[object, list[int]] = {}
    for at, box in enumerate(boxes):
        by_group.setdefault(box.group or at, []).append(at)
    units = list(by_group.values())
    parts = [sorted(at for unit in loop for at in units[unit]) for loop in _loops(feeders(units, boxes))]
    grouped = [any(boxes[at].group for at in part) for part in parts]
    inputs = feeders(parts, boxes)
    readers = readers_of(inputs)

    # Groups take the odd levels and ungrouped steps the even ones, so those of one level can be one block.
    levels: list[int] = []
    for part, upstream in enumerate(inputs):
        level = max([levels[source] + grouped[source] for source in upstream], default=0)
        levels.append(level + (level % 2 != grouped[part]))
    for part in reversed(range(len(parts))):
        if readers[part] and not grouped[part]:
            levels[part] = min(levels[reader] for reader in readers[part]) // 2 * 2

    homes: dict[int, int] = {}  # ungrouped steps gather by the first group that they touch
    for start in range(len(parts)):
        if not grouped[start] and start not in homes:
            homes[start], cluster, touched = -1, [start], []
            for part in cluster:
                for other in (*inputs[part], *readers[part]):
                    if grouped[other]:
                        touched.append(other)
                    elif levels[other] == levels[start] and other not in homes:
                        homes[other] = -1
                        cluster.append(other)
            homes |= dict.fromkeys(cluster, min(touched, default=-1))
    blocks: dict[tuple[int, int], list[int]] = {}
    for part, members in enumerate(parts):
        blocks.setdefault((levels[part], homes.get(part, part)), []).extend(members)
    return [sorted(blocks[key]) for key in sorted(blocks, key=lambda key: (key[0], min(blocks[key])))]


def feeders(parts: Sequence[Sequence[int]], boxes: Sequence[Box]) -> list[list[int]]:
    """For each part of the boxes, the other parts that feed it."""
    part_of = {at: part for part, members in enumerate(parts) for at in members}
    return [
        [
            *dict.fromkeys(
                part_of[source] for at in members for source in boxes[at].inputs if part_of[source] != part
            )
        ]
        for part, members in enumerate(parts)
    ]


def _loops(inputs: Sequence[Sequence[int]]) -> list[list[int]]:
    """The strongly connected components, each after those that feed it (Kosaraju's algorithm)."""
    readers = readers_of(inputs)
    seen: set[int] = set()
    loops = []
    for start in reversed(in_order(dict(enumerate(inputs)))):
        if start not in seen:
            seen.add(start)
            loop = [start]
            for vertex in loop:
                fresh = [reader for reader in readers[vertex] if reader not in seen]
                seen.update(fresh)
                loop += fresh
            loops.append(loop)
    return loops[::-1]
