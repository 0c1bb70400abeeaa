"""Random visits, at the kiosk and over the API. Whatever reads one must give the outcome that the rules give.

The rules are written out again here, from what the test did, without the kiosk's code.
"""

import csv
import html
import io
import random
import re
from collections import Counter
from dataclasses import dataclass, field

import pytest

from kiosk_support.clients import Visitor, send_photo
from kiosk_support.field import LONG_RUN
from kiosk_support.stand_ins import BLACK, drawing, encoded
from lesionscope.sites import SITES

FILES = {"dark": encoded(BLACK[::8, ::8]), "cut": encoded(drawing())[:900]}
FILES["good"] = FILES["risky"] = encoded(drawing()[::8, ::8])
URGENT = {"bleeding_does_not_stop", "neck_lump", "trouble_swallowing_or_breathing"}
GROUPS = {"child", "dark_skin"}
OF_THE_PERSON = GROUPS | URGENT - {"bleeding_does_not_stop"}
ORDER = ["urgent_sign", "flagged_photo", "reported_sign", "worker", "not_assessable"]
VISITS = 200 if LONG_RUN else 25


@dataclass
class Told:
    site: str
    region: str
    photos: list = field(default_factory=list)  # of (view, kind)
    answers: dict = field(default_factory=dict)
    asked: bool = False
    by_worker: bool = False


def by_the_rules(spots, person):
    """The outcome, and the kinds of ground."""
    kinds, complete = set(), True
    for spot in spots:
        yes = {name for name, answer in (spot.answers | person).items() if answer == "yes"}
        usable = [kind for _, kind in spot.photos if kind in ("good", "risky")]
        unvalidated = SITES[spot.site].has_spots and (yes & GROUPS or spot.region == "nail")
        dark, gave_up = Counter(), False
        for view, kind in spot.photos:
            gave_up |= kind in ("dark", "cut") and dark[view] >= 2
            dark[view] += kind == "dark"
        applies = [yes & URGENT, "risky" in usable, yes - URGENT - GROUPS, spot.by_worker]
        applies.append(gave_up or (usable and unvalidated))
        kinds |= {kind for kind, does in zip(ORDER, applies, strict=True) if does}
        last = dict(spot.photos)
        complete &= spot.asked and all(last.get(view) == "good" for view in SITES[spot.site].views)
    return "refer" if kinds else "no_warning_signs" if complete else "incomplete", kinds


def verdict(page):
    assert page.status_code == 200
    outcome = re.search(r'class="verdict \w+" data-outcome="(\w+)"', page.text)[1]
    assert "in a year" not in page.text or outcome == "no_warning_signs"
    return outcome


def pick(chance, **weights):
    return chance.choices([*weights], [*weights.values()])[0]


def a_place(chance):
    site = pick(chance, skin=5, dermoscopy=1, tongue=2)
    return site, pick(chance, arm=9, leg=9, nail=1) if SITES[site].has_spots else "mouth"


def a_photo(chance, kiosk, site):
    kind = pick(chance, good=22, dark=6, risky=1, cut=1)
    kiosk.screeners[site].risk = 0.9 if kind == "risky" else 0.1
    return kind


def an_answer(chance):
    return pick(chance, no=50, unknown=4, yes=1)


def at_the_kiosk(chance, kiosk, worker, code):
    """Yields the spots and the answers about the person after each step."""
    spots, person, spot = [], {}, None
    page = worker.post("/visit", keep="yes", person_code=code)
    for _ in range(chance.randint(3, 16)):
        stage = re.search(r'<main class="(\w+)"', page.text)[1]
        if spots and chance.random() < 0.08:
            given = [(0, person), *enumerate((one.answers for one in spots), 1)]
            changes = {}
            for number, answers in given:
                for name in answers:
                    if chance.random() < (0.7 if answers[name] == "yes" else 0.02):
                        changes[f"{number}.{name}"] = answers[name] = (
                            "no" if answers[name] == "yes" else "yes"
                        )
            page = worker.post("/visit/options", **changes, **chance.choice([{}, {"stop": ""}]))
            spot = spot or (spots[-1] if '<main class="result"' in page.text else None)
        elif stage == "site":
            site, region = a_place(chance)
            spot = next((one for one in spots if one.region == region == "mouth"), None)
            if spot is None:
                spots.append(spot := Told(site, region))
            page = worker.post("/visit/site", site=site, region=region)
        elif stage == "photo" and chance.random() < 0.1:
            page = worker.post("/visit/skip")
        elif stage == "photo":
            heading = re.search(r"<h1>([^<\n]*)", page.text)[1].strip()
            view = next((name for name, one in SITES[spot.site].views.items() if one.title == heading), "")
            page = worker.upload(FILES[kind := a_photo(chance, kiosk, spot.site)])
            spot.photos += [(view, kind)] * (kind != "cut")
        elif stage == "questions":
            asked = re.findall(r'<input type="hidden" name="(\w+)">', page.text)
            assert not set(asked) & set(person), "asked twice"
            page = worker.post("/visit/answers", **(answers := {name: an_answer(chance) for name in asked}))
            for name, answer in answers.items():
                (person if name in OF_THE_PERSON else spot.answers)[name] = answer
            spot.asked = True
        else:
            wish = pick(chance, another=8, retake=3, refer=1, back=3)
            spot.by_worker |= wish == "refer"
            if wish == "back":
                spot = chance.choice(spots)
                wish = f"spot-{[one is spot for one in spots].index(True) + 1}"
            spot = None if wish == "another" else spot
            page = worker.post("/visit/next", wish=wish)
        assert page.status_code == 200
        if '<main class="result"' in page.text:
            assert verdict(page) == verdict(worker.get("/visit/slip")) == by_the_rules(spots, person)[0]
        yield spots, person


def over_the_api(chance, kiosk, api, code):
    spots, person, visit = {}, {}, {}
    for _ in range(chance.randint(1, 5)):
        site, region = a_place(chance)
        view, kind = chance.choice([*SITES[site].views]), a_photo(chance, kiosk, site)
        names = chance.sample([*(question.name for question in SITES[site].questions), *sorted(GROUPS)], 4)
        answers = {name: pick(chance, no=14, unknown=2, yes=1) for name in names}
        typed = {chance.choice([str, str.title])(name): answer for name, answer in answers.items()}
        place = {"site": site, "region": region, "view": view, "person_code": code}
        reply = send_photo(api, FILES[kind], **place | typed | visit)
        if reply.status_code == 400 and not visit:
            assert kind == "cut" and "yes" not in (answers[name] for name in answers.keys() - GROUPS)
            continue
        spot = spots.setdefault((site, region), Told(site, region, asked=True))
        spot.photos.append((view, kind))
        for name, answer in answers.items():
            known = person if name in OF_THE_PERSON else spot.answers
            known[name] = "yes" if known.get(name) == "yes" else answer
        assert ("error" in reply.json) == (kind == "cut")
        if reply.status_code == 200:
            visit, outcome = {"visit": reply.json["visit"]}, by_the_rules(spots.values(), person)[0]
            assert (reply.json["visit_outcome"], reply.json["visit_referred"]) == (
                outcome,
                outcome == "refer",
            )
        yield list(spots.values()), person


@pytest.mark.parametrize("way", ["kiosk", "api"])
def test_everything_that_reads_a_visit_agrees_with_the_rules(kiosk, screen_app, supervisor, api, way):
    chance, totals = random.Random(way), Counter()
    for number in range(VISITS):
        code, worker = f"P{number:03}", Visitor(screen_app)
        steps = (
            at_the_kiosk(chance, kiosk, worker, code)
            if way == "kiosk"
            else over_the_api(chance, kiosk, api, code)
        )
        records = []
        for spots, person in steps:
            outcome, kinds = by_the_rules(spots, person)
            records = api.get(f"/api/v1/records?person={code}").json["records"]
            assert records or outcome == "incomplete"
            for record in records:
                grounds = [ground["kind"] for ground in record["grounds"]]
                assert (record["visit_outcome"], set(grounds)) == (outcome, kinds)
                assert grounds == sorted(grounds, key=ORDER.index)
            assert any(record["outcome"] == "refer" for record in records) == (outcome == "refer")
        if not records:
            continue
        urgent = "urgent_sign" in kinds
        totals.update({"people": 1, outcome.replace("refer", "referred"): 1, "urgent": urgent})

        slip = supervisor.get(f"/records/{records[0]['id']}/slip")
        assert verdict(slip) == outcome and sorted(re.findall(r'data-ground="(\w+)"', slip.text)) == sorted(
            grounds
        )
        assert not re.search("try again|Retake|Take another", slip.text)
        assert verdict(supervisor.get(f"/records/{records[-1]['id']}")) == outcome
        rows = list(csv.DictReader(io.StringIO(supervisor.get(f"/records/export.csv?q={code}").text)))
        assert [row["visit_outcome"] for row in rows] == [outcome] * len(records)
        assert outcome == "no_warning_signs" or not any("in a year" in row["reason"] for row in rows)
        for wanted in ("refer", "incomplete", "no_warning_signs"):
            page = html.unescape(supervisor.get(f"/records?q={code}&visit_outcome={wanted}").text)
            assert re.findall(r'class="tag (\w+)"', page) == ["urgent" if urgent else outcome] * (
                wanted == outcome
            )
        shown = dict(re.findall(r'data-count="(\w+)"><dt>[^<]*</dt><dd>(\d+)', page))
        today = api.get("/api/v1/status").json["today"]
        for name in ("people", "referred", "urgent", "incomplete", "no_warning_signs"):
            assert int(shown[name]) == today[name] == totals[name]
    assert f"Visits: {totals['urgent']}<" in supervisor.get("/records?urgent=yes").text
    assert all(totals[name] for name in ("referred", "incomplete", "no_warning_signs", "urgent")), totals
