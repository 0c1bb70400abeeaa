"""What a running kiosk does by itself: looking after its storage, and erasing what is past its time."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from typing import TYPE_CHECKING

from lesionscope.records import damage, retention
from lesionscope.records.database import StorageError

if TYPE_CHECKING:
    from lesionscope.web.kiosk import Kiosk

_ROUND_SECONDS = 5

_log = logging.getLogger(__name__)


class Housekeeper:
    """A chore that the disk refuses is tried again in the next round."""

    def __init__(self, kiosk: "Kiosk") -> None:
        self._kiosk, self._database = kiosk, kiosk.database
        self._stopping, self._at_work = threading.Event(), threading.Lock()
        self._faults: dict[str, str] = {}
        self._recovered = False

    @contextmanager
    def working(self) -> Iterator[None]:
        if self._database.writable:  # or it might take a stored photo for a leftover
            self._try(self._kiosk.store.settle_photos)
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
            for visits in self._kiosk.visits.values():
                visits.drop()
            for chore in (self._mend, self._kiosk.reload_settings, self._finish_erasures, self._erase_old):
                self._try(chore)
            self._kiosk.audit.catch_up()

    def _work(self) -> None:
        self._try(self._look_for_damage)
        while not self._stopping.wait(_ROUND_SECONDS):
            self.do_round()

    def _try(self, chore: Callable[[], None]) -> None:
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
            if erased := self._kiosk.store.agree_on_erasures():
                self._kiosk.audit.write("(kiosk)", "", "erased", " ".join(str(one.id) for one in erased))
            self._database.unscrubbed = self._recovered = True
        if self._database.unscrubbed:
            self._database.scrub()

    def _erase_old(self) -> None:
        retention.count_day(self._database, today := date.today())
        while (days := self._kiosk.settings.retention_days) and (
            old := retention.expired(self._database, self._kiosk.store, days, today)
        ):
            self._kiosk.erase(old, "(retention)", "")
