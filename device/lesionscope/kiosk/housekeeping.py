"""What a running kiosk does by itself: looking after its storage, and whatever other chores it is given."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from lesionscope.records import damage, room
from lesionscope.records.audit import AuditLog
from lesionscope.records.database import Database, StorageError, storage_errors
from lesionscope.records.store import Store

_ROUND_SECONDS = 5
type Chore = Callable[[], None]

_log = logging.getLogger(__name__)


class Housekeeper:
    """A chore that the disk refuses is tried again in the next round."""

    def __init__(self, database: Database, store: Store, audit: AuditLog, chores: Sequence[Chore]) -> None:
        self._database, self._store, self._audit = database, store, audit
        self._chores = (self._mend, self._finish_erasures, self._keep_room, *chores)
        self._stopping, self._at_work = threading.Event(), threading.Lock()
        self._faults: dict[str, str] = {}
        self._recovered = False

    @contextmanager
    def working(self, first: Chore) -> Iterator[None]:
        """`first` is done once, before any round."""
        if self._database.writable:  # or it might take a stored photo for a leftover
            self._try(self._store.settle_photos)
        for chore in (self._finish_erasures, first):
            self._try(chore)
        self.do_round()
        thread = threading.Thread(target=self._work, name="housekeeper", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            thread.join()

    def do_round(self) -> None:
        with self._at_work:
            for chore in self._chores:
                self._try(chore)
            self._audit.catch_up()

    def _work(self) -> None:
        self._try(self._look_for_damage)
        while not self._stopping.wait(_ROUND_SECONDS):
            self.do_round()

    def _try(self, chore: Chore) -> None:
        try:
            chore()
            self._faults.pop(chore.__name__, None)
        except Exception as error:  # one chore's fault must not end the others
            if self._faults.get(chore.__name__) != str(error) and not self._stopping.is_set():
                _log.error("%s", error, exc_info=not isinstance(error, StorageError))
            self._faults[chore.__name__] = str(error)

    def _look_for_damage(self) -> None:
        if not self._database.damage:
            damage.look_for_damage(self._database, self._stopping.is_set)

    def _mend(self) -> None:
        if self._database.damage:
            self._recovered = False
            damage.mend(self._database)

    def _finish_erasures(self) -> None:
        if not self._recovered:
            if erased := self._store.agree_on_erasures():
                self._audit.write("(kiosk)", "", "erased", " ".join(str(one.id) for one in erased))
            self._database.unscrubbed = self._recovered = True
        if self._database.unscrubbed:
            self._database.scrub()

    def _keep_room(self) -> None:
        with storage_errors(self._database.folder):
            room.fill_reserve(self._database.folder)
