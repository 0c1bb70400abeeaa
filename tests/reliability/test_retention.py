"""Retention on a Pi whose clock stands still while it is off, over real starts and stops."""

import os
from contextlib import contextmanager
from datetime import datetime, timedelta

import pytest
import time_machine

from kiosk_support.clients import Visitor
from kiosk_support.kiosks import a_cleared_record, a_record, add_staff, staged_kiosk, stored
from kiosk_support.system import StagedSystem
from lesionscope.doctor import machine
from lesionscope.kiosk import clock
from lesionscope.kiosk.clock import uptime
from lesionscope.web.app import create_app

START = datetime(2031, 3, 1, 9)
DOUBT = "The date may be wrong"


class Pi(StagedSystem):
    def __init__(self, folder, traveller):
        super().__init__(folder / "stick")
        self.data, self.traveller, self.boots, self.uptime = folder / "data", traveller, 0, 0

    def set_clock(self, moment):
        self.traveller.move_to(moment.timestamp())

    @contextmanager
    def switched_on(self, clock_says=datetime(2026, 6, 1)):
        """By default the clock starts from when its read-only root was made."""
        self.boots, self.uptime = self.boots + 1, 30
        self.set_clock(clock_says)
        with staged_kiosk(self.data, system=self) as self.kiosk:
            if self.boots == 1:
                add_staff(self.kiosk)
                self.kiosk.change_settings(retention_days=30)
            self.supervisor = Visitor(create_app(self.kiosk), "supervisor")
            yield self.kiosk

    def run_for(self, days):
        self.uptime += days * 86_400
        self.traveller.shift(timedelta(days))

    def type_in(self, moment, **more):
        parts = {name: getattr(moment, name) for name in ("year", "month", "day", "hour", "minute")}
        return self.supervisor.post("/setup/clock", **parts, **more)

    def screen(self, record=a_cleared_record):
        self.kiosk.store.add(record(), b"photo")

    def kept(self):
        self.kiosk.housekeeper.do_round()
        return [record.id for record in stored(self.kiosk)]


@pytest.fixture
def pi(tmp_path, monkeypatch):
    with time_machine.travel(START.timestamp()) as traveller:
        pi = Pi(tmp_path, traveller)
        monkeypatch.setattr(clock, "uptime", lambda: pi.uptime)
        monkeypatch.setattr(clock, "boot_id", lambda: str(pi.boots))
        monkeypatch.setattr(clock, "BATTERY_CLOCK", tmp_path / "rtc")
        monkeypatch.setattr(machine, "CLOCK_WAS_SET", tmp_path / "synchronized")
        yield pi


def test_a_fortnightly_kiosk_asks_for_the_date_and_erases_after_asking_again(pi):
    for fortnight, kept in enumerate(([1], [1, 2], [1, 2, 3], [2, 3, 4], [3, 4, 5])):
        with pi.switched_on():
            assert not fortnight or datetime.now().date() == (START + timedelta(14 * fortnight - 14)).date()
            assert DOUBT in pi.supervisor.get("/").text
            pi.screen()  # under the last fortnight's date
            page = pi.type_in(today := START + timedelta(14 * fortnight)).text
            assert ("erased for good: 1" in page) == (fortnight >= 3)
            if fortnight >= 3:
                assert len(pi.kept()) == 4 and datetime.now() < today
                pi.type_in(today, sure="1")
            assert pi.kept() == kept and DOUBT not in pi.supervisor.get("/").text


@pytest.mark.parametrize("kept_by", ["battery", "network"])
def test_a_clock_that_is_kept_needs_no_supervisor(pi, kept_by):
    for fortnight in range(4):
        now = START + timedelta(14 * fortnight)
        path = clock.BATTERY_CLOCK if kept_by == "battery" else machine.CLOCK_WAS_SET
        path.write_text(str(int(now.timestamp())))
        os.utime(path, (now.timestamp(),) * 2)
        with pi.switched_on(now) as kiosk:
            pi.screen()
            assert kiosk.clock.believed
            assert pi.kept() == ([2, 3, 4] if fortnight == 3 else [*range(1, fortnight + 2)])


@pytest.mark.parametrize("wrong", [datetime(1970, 1, 2), START + timedelta(9), datetime(2099, 1, 1)])
def test_a_wrong_clock_erases_nothing_and_its_photos_go_in_their_time(pi, wrong):
    with pi.switched_on() as kiosk:
        pi.type_in(START)
        kiosk.change_settings(retention_days=5)
        pi.screen()
        pi.kept()
        pi.set_clock(wrong)
        pi.screen()
        assert pi.kept() == [1, 2] and not kiosk.clock.believed
        pi.type_in(START)
        pi.run_for(5)
        assert pi.kept() == [1, 2]
        pi.run_for(1)
        assert pi.kept() == []


def test_a_mistyped_year_that_is_put_right_ages_nothing(pi):
    with pi.switched_on() as kiosk:
        pi.type_in(START)
        kiosk.change_settings(retention_days=400)
        pi.screen()
    with pi.switched_on() as kiosk:
        for year in (2032, 2027, 2031):
            pi.type_in(START.replace(year=year, day=3))
        assert kiosk.database.state("kiosk_day") == 2
        assert pi.type_in(START.replace(year=1999)).status_code == 400
        assert (
            pi.supervisor.post("/setup/clock", year=2031, month=2, day=30, hour=1, minute=1).status_code
            == 400
        )


def test_a_referral_is_spared_while_it_is_open(pi):
    with pi.switched_on() as kiosk:
        pi.screen(a_record)
        pi.run_for(40)
        assert pi.kept() == [1]
        kiosk.store.review(kiosk.store.get(1), {"referral_status": "treated"}, "test", whole_visit=True)
        assert pi.kept() == []


def test_one_tap_takes_the_browsers_time_and_a_backup_falls_due(pi):
    with pi.switched_on():
        page = pi.supervisor.post(
            "/setup/clock", browser="", seconds=START.timestamp(), uptime=uptime() - 120
        )
        assert "2031-03-01 09:02" in page.text
        pi.screen()
        pi.run_for(7)
        pi.kept()
        assert "A backup is due" in pi.supervisor.get("/").text
