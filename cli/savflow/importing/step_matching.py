"""Pairs the steps of two workflow files. Savant renews every id on import, so ids prove nothing."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

from savflow.graph.order import reversed_graph
from savflow.savant.wiring import Wiring


class MatchedFile(NamedTuple):
    wiring: Wiring
    settings: Callable[[str], Hashable]  # equal for steps whose configs mean the same


def match_steps(new: MatchedFile, old: MatchedFile) -> dict[str, str]:
    """Each new step's id with that of the old step that it is, for those that were there before."""
    return _Matcher(new, old).pairs()


class _View:
    def __init__(self, side: MatchedFile) -> None:
        self.steps, self.settings = side.wiring.steps, side.settings
        self.inputs = side.wiring.graph()
        self.readers = reversed_graph(self.inputs)
        self.pair_of: dict[str, str] = {}  # each matched step with a name that both sides share

    def title(self, key: str) -> Hashable:
        return self.steps[key].node.title

    def upstream(self, key: str) -> Hashable:
        feeds = [feed and (self.pair_of.get(feed.node), feed.branch) for feed in self.steps[key].inputs]
        return tuple(feeds) if any(feed and feed[0] for feed in feeds) else None

    def downstream(self, key: str) -> Hashable:
        return frozenset(filter(None, map(self.pair_of.get, self.readers[key]))) or None


_Evidence = Callable[[_View, str], Hashable]


def _settings(view: _View, key: str) -> Hashable:
    return view.settings(key)


# From the surest down. Steps pair up where they alone share their type and all of one line's evidence.
_EVIDENCE: tuple[tuple[_Evidence, ...], ...] = (
    (_View.title,),
    (_View.title, _View.upstream),
    (_View.title, _View.downstream),
    (_View.title, _settings),
    (_settings, _View.upstream),
    (_settings,),
    (_View.upstream, _View.downstream),
    (_View.downstream,),
    (_View.upstream,),
)


class _Matcher:
    def __init__(self, new: MatchedFile, old: MatchedFile) -> None:
        self.new, self.old = _View(new), _View(old)

    def pairs(self) -> dict[str, str]:
        # Each pairing is new evidence for the steps beside it, so the surest kinds are tried again.
        while any(self._pair_by(evidence) for evidence in _EVIDENCE) or self._pair_twins():
            pass
        return self.new.pair_of

    def _pair_by(self, evidence: tuple[_Evidence, ...]) -> bool:
        new, old = self._grouped(self.new, evidence), self._grouped(self.old, evidence)
        alone = [
            (keys[0], old[mark][0]) for mark, keys in new.items() if len(keys) == len(old.get(mark, ())) == 1
        ]
        for pair in alone:
            self._pair(*pair)
        return bool(alone)

    def _pair_twins(self) -> bool:
        """Steps that nothing tells apart pair up one at a time, so that their neighbours can follow."""
        for evidence in ((_View.title, _settings, _View.upstream), (_View.title, _settings), (_View.title,)):
            old = self._grouped(self.old, evidence)
            for mark, keys in self._grouped(self.new, evidence).items():
                if mark in old:
                    self._pair(keys[0], old[mark][0])
                    return True
        return False

    def _pair(self, new: str, old: str) -> None:
        self.new.pair_of[new] = self.old.pair_of[old] = old

    @staticmethod
    def _grouped(view: _View, evidence: tuple[_Evidence, ...]) -> Mapping[Hashable, list[str]]:
        groups: dict[Hashable, list[str]] = {}
        for key in (key for key in view.steps if key not in view.pair_of):
            marks = [read(view, key) for read in evidence]
            if None not in marks:
                groups.setdefault((view.steps[key].type, *marks), []).append(key)
        return groups
