"""Opening a store. Within one process, all who open a file share its one store."""

from __future__ import annotations

import threading
from pathlib import Path
from weakref import WeakValueDictionary

from ...errors import InputError
from .store import DatabaseStore

_open: WeakValueDictionary[Path, DatabaseStore] = WeakValueDictionary()
_lock = threading.Lock()


def open_store(path: Path | None, must_exist: bool = False) -> DatabaseStore:
    if path is None:
        return DatabaseStore(None)
    if must_exist and not path.is_file():
        raise InputError(f"cannot read {path}: there is no such file", code="no-such-file")
    path = path.resolve()
    with _lock:
        store = _open.get(path)
        if store and store.users:
            store.users += 1
        else:
            store = _open[path] = DatabaseStore(path)
        return store


def close_store(store: DatabaseStore) -> None:
    with _lock:
        store.users -= 1
        if not store.users:
            store.engine.close()
