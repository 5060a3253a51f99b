"""Notices a node that draws random numbers with no seed."""

from __future__ import annotations

import os
import pickle
import random
from collections import deque
from collections.abc import Callable
from os import urandom as unwatched_urandom
from typing import Any

from savflow.runtime.observer import Observer, before_call

_RANDOM = "draws random numbers with no seed"
# These use random numbers only for the names of files, jobs and connections.
_NAME_GENERATORS = {"tempfile", "multiprocessing", "joblib", "cloudpickle", "sklearn.callback"}


class RandomNumbers:
    """Asking the system for entropy counts as a draw, unless a library does it as it is imported.

    A generator that is made then, such as the one behind `random.random()`, counts once its state moves.
    """

    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._unseeded: dict[object, tuple[Callable[[], object], bytes]] = {}  # with their first states
        self._random_states: deque[Any] = deque()

    def watch(self) -> None:
        observer = self._observer
        for name in vars(os).keys() & {"urandom", "getrandom"}:
            before_call(os, name, self._draw)
        before_call(random, "_urandom", self._draw)  # behind `secrets`, and so behind NumPy's generators
        self._watch_module(random, random.getstate)
        self._watch_random_class()
        observer.on_import("uuid", lambda uuid: before_call(uuid, "uuid1", self._draw))
        observer.on_import("pyarrow.compute", lambda compute: before_call(compute, "random", self._draw))
        observer.on_import("numpy.random", self._watch_numpy)
        observer.on_import("polars", self._watch_polars)
        observer.at_end.append(self._check_all)

    def _draw(self, *_: Any, **named: Any) -> None:
        if not self._observer.is_called_by(_NAME_GENERATORS) and not self._observer.is_loading_library():
            self._observer.disable_cache(_RANDOM)

    def _draw_unless_seeded(self, *_: Any, seed: object = None, **named: Any) -> None:
        if seed is None:
            self._draw()

    def _follow(self, generator: object, state: Callable[[], object]) -> None:
        self._unseeded[generator] = state, pickle.dumps(state())

    def _stop_following(self, generator: object) -> None:
        if followed := self._unseeded.pop(generator, None):
            state, first = followed
            if pickle.dumps(state()) != first:
                self._observer.disable_cache(_RANDOM)

    def _check_all(self) -> None:
        self._check_random_states(leave=0)
        for generator in list(self._unseeded):
            self._stop_following(generator)

    def _watch_module(self, module: Any, state: Callable[[], object]) -> None:
        def seeding(a: object = None, seed: object = None, version: int = 2) -> None:
            self._stop_following(module)
            if a is None and seed is None:
                self._observer.disable_cache(_RANDOM)

        self._follow(module, state)
        before_call(module, "seed", seeding)

    def _watch_random_class(self) -> None:
        original = random.Random.seed

        def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            self._stop_following(generator)
            original(generator, a, version)
            if a is None and not self._observer.is_called_by(_NAME_GENERATORS):
                self._follow(generator, generator.getstate)
                self._draw()

        random.Random.seed = seed  # type: ignore[method-assign, assignment]

    def _watch_numpy(self, module: Any) -> None:
        """`RandomState(7)` first makes a generator with no seed, and then seeds it. That does not count."""

        def make() -> Any:
            generator = module.MT19937(int.from_bytes(unwatched_urandom(16), "big"))
            if self._observer.is_loading_library():
                first = generator.state
                self._follow(generator, lambda: first if _is_seeded(generator) else generator.state)
            else:
                self._check_random_states(leave=100)  # the newest may be in other threads, about to be seeded
                self._random_states.append(generator)
            return generator

        class Factory:
            __call__ = staticmethod(make)

            def __instancecheck__(self, instance: object) -> bool:
                return isinstance(instance, module.MT19937)

        module.mtrand._MT19937 = Factory()
        self._watch_module(module, module.get_state)

    def _check_random_states(self, leave: int) -> None:
        while len(self._random_states) > leave:
            if not _is_seeded(self._random_states.popleft()):
                self._observer.disable_cache(_RANDOM)

    def _watch_polars(self, polars: Any) -> None:
        def rank(_: object, method: str = "", **named: Any) -> None:
            if method == "random":
                self._draw_unless_seeded(**named)

        for kind in (polars.DataFrame, polars.Expr, type(polars.first().list)):
            before_call(kind, "sample", self._draw_unless_seeded)
        before_call(polars.Expr, "shuffle", lambda _, seed=None: self._draw_unless_seeded(seed=seed))
        before_call(polars.Expr, "rank", rank)


def _is_seeded(generator: Any) -> bool:
    return generator._seed_seq is None  # seeding a `RandomState` clears it
