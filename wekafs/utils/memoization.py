"""Memoize the work that several methods share on one fold."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, fields, is_dataclass
from functools import partial
from types import FunctionType
from typing import Any

import joblib


@dataclass
class _Cache:
    """Each result with its computation time, and the time that cache hits have saved."""

    entries: dict[object, tuple[Any, float]] = field(default_factory=dict)
    saved_seconds: float = 0.0


_active_cache: ContextVar[_Cache | None] = ContextVar("memoization_cache", default=None)


@contextmanager
def enable_memoization(enabled: bool = True) -> Iterator[None]:
    """Give the current context a new cache for `call_memoized`, or none if not `enabled`."""
    with _active_cache.set(_Cache() if enabled else None):
        yield


def call_memoized[T](function: Callable[..., T], *args: Any) -> T:
    """Return ``function(*args)``, which must be pure. The caller must not mutate the result.

    The key is the content of `args`, so no fold can receive another's result. A function among
    `args` is compared by identity, since a custom one may have no importable name.

    Examples
    --------
    >>> with enable_memoization():
    ...     call_memoized(sorted, [2, 1]) is call_memoized(sorted, [2, 1])
    True
    """
    cache = _active_cache.get()
    if cache is None:
        return function(*args)
    callbacks = [arg for arg in args if isinstance(arg, FunctionType)]
    values = ["function" if isinstance(arg, FunctionType) else arg for arg in args]
    key = hash_content(function, *values), *callbacks
    if key in cache.entries:
        cache.saved_seconds += cache.entries[key][1]
    else:
        start_time = get_elapsed_seconds()
        cache.entries[key] = function(*args), get_elapsed_seconds() - start_time
    return cache.entries[key][0]


def take_memoized[T](count: int, function: Callable[..., Iterator[T]], *args: Any) -> list[T]:
    """Return the first `count` items of ``function(*args)``, computing each at most once.

    Examples
    --------
    >>> with enable_memoization():
    ...     take_memoized(1, reversed, [1, 2, 3]), take_memoized(2, reversed, [1, 2, 3])
    ([3], [3, 2])
    """
    iterator = call_memoized(_CachedIterator, function, *args)
    if (cache := _active_cache.get()) is not None:
        cache.saved_seconds += sum(seconds for _, seconds in iterator.entries[:count])
    return iterator.take_first(count)


def get_elapsed_seconds() -> float:
    """Read a clock that advances on each cache hit as if the result had been recomputed."""
    cache = _active_cache.get()
    return time.perf_counter() + (cache.saved_seconds if cache else 0)


def hash_content(*values: Any) -> str:
    """Hash picklable `values`. Sparse arrays may be nested in tuples and frozen dataclasses."""
    return joblib.hash(_extract_content(values), hash_name="sha1")


def _extract_content(value: Any) -> Any:
    """Drop what changes as an object is used: sparse arrays' flags, and cached properties."""
    if hasattr(value, "indptr"):
        return value.format, value.shape, value.data, value.indices, value.indptr
    if isinstance(value, tuple):
        return tuple(map(_extract_content, value))
    if is_dataclass(type(value)) and value.__dataclass_params__.frozen:
        return type(value), [_extract_content(getattr(value, f.name)) for f in fields(value)]
    return value


class _CachedIterator:
    """An iterator, and the items that it has produced, each with its computation time."""

    def __init__(self, function: Callable[..., Iterator[Any]], *args: Any) -> None:
        self._make_iterator = partial(function, *args)
        self._iterator = self._make_iterator()
        self.entries: list[tuple[Any, float]] = []

    def take_first(self, count: int) -> list[Any]:
        try:
            while len(self.entries) < count:
                start_time = get_elapsed_seconds()
                self.entries.append((next(self._iterator), get_elapsed_seconds() - start_time))
        except BaseException:
            # A generator that has raised is exhausted.
            self._iterator, self.entries = self._make_iterator(), []
            raise
        return [item for item, _ in self.entries[:count]]
