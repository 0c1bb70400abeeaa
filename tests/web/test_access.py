import re
import time
from pathlib import Path

import pytest

from kiosk_support.clients import Visitor
from kiosk_support.kiosks import PASSWORD, a_record, stored
from kiosk_support.stand_ins import drawing, encoded

SUPERVISOR = {"supervisor"}
OPERATORS = {"operator"} | SUPERVISOR
READERS = {"viewer"} | OPERATORS
SCREENERS = {"screen"} | OPERATORS
REVIEWERS = {"reviewer"} | SUPERVISOR
STAFF = READERS | REVIEWERS
WATCHERS = {"screen"} | READERS
ADMITTED = {"screen"} | STAFF
ANYONE = {"stranger"} | ADMITTED

# Written out, and not read from the app, so that a changed or new route must be changed here too.
WHO_MAY = {
    "GET POST /sign-in /recover": ANYONE,
    "GET /static/base.css /static/icon.svg": ANYONE,
    "GET / /records/erased": ADMITTED,
    "GET /camera/preview.mjpg /camera/status /camera/check": WATCHERS,
    "POST /sign-out /idle /still-here /language": ADMITTED,
    "GET /visit /visit/slip /visit/photos/x.jpg /visit/photos/x.jpg/suspect-areas": SCREENERS,
    "POST /visit /visit/site /visit/camera /visit/capture /visit/upload /visit/skip": SCREENERS,
    "POST /visit/intake /visit/back /visit/answers /visit/next /visit/end": SCREENERS,
    "GET POST /visit/options": SCREENERS,
    "GET POST /shut-down": SCREENERS,
    "GET /camera /records /records/changes /visit/resume": READERS,
    "GET POST /visit/earlier /records/1/earlier": READERS,
    "GET POST /password": STAFF,
    "GET /referrals /referrals/x/fhir /report": READERS,
    "GET POST /referrals/x": OPERATORS,
    "POST /referrals/x/diagnosis /review/file /review/opinions": SUPERVISOR,
    "GET /review /review/next /review/cases/x/y.jpg": REVIEWERS,
    "GET POST /review/cases/x": REVIEWERS,
    "GET POST /setup/programme": SUPERVISOR,
    "GET /records/1 /records/1/photo.jpg /records/1/slip": READERS,
    "GET /records/1/photo.jpg/suspect-areas": READERS,
    "POST /records/1 /setup/models/second-opinion": SUPERVISOR,
    "GET /records/export.csv /records/export.zip /setup/network /setup/log /setup/doctor": SUPERVISOR,
    "GET POST /records/1/erase /setup /setup/camera /setup/colour /setup/scale": SUPERVISOR,
    "GET POST /setup/users /setup/users/password /setup/tokens /setup/models /setup/storage": SUPERVISOR,
    "GET POST /setup/clock /setup/printer /setup/stick /setup/stick/backup /setup/stick/restore": SUPERVISOR,
    "GET POST /setup/encryption": SUPERVISOR,
    "GET /setup/printer/test /setup/stick/done": SUPERVISOR,
    "GET /api/v1/models/skin /api/v1/models/skin/bundle.zip": READERS,
    "PUT /api/v1/models/skin": SUPERVISOR,
    "POST /api/v1/models/skin/rollback": SUPERVISOR,
    "GET /api/v1/status /api/v1/records /api/v1/records/1 /api/v1/records/1/photo.jpg": READERS,
    "GET /api/v1/erasures /api/v1/referrals /api/v1/visits/x/fhir /api/v1/tallies": READERS,
    "POST /api/v1/screenings /api/v1/captures": OPERATORS,
    "GET /api/v1/export.csv /api/v1/export.zip": SUPERVISOR,
    "PATCH DELETE /api/v1/records/1": SUPERVISOR,
    "DELETE /api/v1/records/1/person": SUPERVISOR,
}
ROUTES = {
    (method, path): roles
    for line, roles in WHO_MAY.items()
    for method in re.findall(r"\b[A-Z]+\b", line)
    for path in re.findall(r"/\S*", line)
}


def is_refusal(response):
    return response.status_code in (401, 403) or (response.location or "").startswith("/sign-in")


def test_the_table_covers_every_route(network_app):
    urls = network_app.url_map.bind("localhost")
    listed = {(method, urls.match(path, method)[0]) for method, path in ROUTES}
    rules = network_app.url_map.iter_rules()
    assert listed == {
        (method, rule.endpoint) for rule in rules for method in rule.methods - {"HEAD", "OPTIONS"}
    }


@pytest.mark.parametrize(
    ("entrance", "role"),
    [
        ("network", "stranger"),
        ("screen", "screen"),
        *((door, role) for door in ("network", "screen") for role in sorted(STAFF)),
    ],
)
def test_each_role_gets_exactly_its_own(request, kiosk, entrance, role):
    app = request.getfixturevalue(f"{entrance}_app")
    kiosk.store.add(a_record(person_code="P"), b"jpeg")
    user = role if role in STAFF else None
    token = {"Authorization": f"Bearer {kiosk.accounts.add_token(role, role)}"} if user else {}
    assets = {("GET", f"/static/{path.name}"): ADMITTED for path in Path(app.static_folder).iterdir()}
    visitor, wrong = Visitor(app, user), []
    for (method, path), roles in (assets | ROUTES).items():
        headers = token if path.startswith("/api/") else {}
        # With no CSRF token, an allowed POST gets as far as a 400 and changes nothing.
        for asked in (method, "HEAD") if method == "GET" else (method,):
            with visitor.client.open(path, method=asked, headers=headers) as response:
                if is_refusal(response) == (role in roles) or response.status_code == 500:
                    wrong.append((asked, path, response.status_code))
    assert wrong == []
    assert kiosk.feed.camera.captures == 0


def test_a_stranger_learns_nothing_from_other_addresses_or_the_sign_in_page(network_app, kiosk):
    kiosk.change_settings(clinic_name="Riverside")
    stranger = Visitor(network_app)
    for path in ("/nowhere", "/api/v2", "/static/../kiosk.py", "/records/", "/visit/capture"):
        assert is_refusal(stranger.client.get(path))
    page = stranger.get("/sign-in").text
    assert "Riverside" not in page
    assert set(re.findall(r'(?:href|src)="(/static[^"]*)', page)) == {"/static/base.css", "/static/icon.svg"}


def test_a_route_that_names_no_right_is_closed(screen_app):
    screen_app.add_url_rule("/forgotten", view_func=lambda: "open", endpoint="forgotten")
    assert Visitor(screen_app, "supervisor").get("/forgotten").status_code == 403


def test_cookies_do_not_open_the_api_and_tokens_do_not_open_pages(supervisor, network_app, kiosk):
    assert supervisor.get("/api/v1/records").status_code == 401
    token = {"Authorization": f"Bearer {kiosk.accounts.add_token('sync', 'supervisor')}"}
    assert is_refusal(network_app.test_client().get("/records", headers=token))


def test_a_form_from_another_site_does_nothing(screen, kiosk):
    screen.begin()
    assert screen.post("/visit/capture", csrf_token="forged").status_code == 400
    assert kiosk.feed.camera.captures == 0


@pytest.mark.parametrize(
    ("entrance", "host", "status"),
    [
        ("screen", "127.0.0.1:8000", 200),
        ("screen", "kiosk.example", 400),
        ("screen", "localhost.evil.example", 400),
        ("network", "KIOSK.example:8000", 200),
        ("network", "evil.example", 400),
        ("network", "[", 400),
        ("network", "", 400),
    ],
)
def test_the_host_header_is_checked(request, entrance, host, status):
    client = request.getfixturevalue(f"{entrance}_app").test_client()
    assert client.get("/static/base.css", environ_overrides={"HTTP_HOST": host}).status_code == status


def test_guessing_is_limited_without_locking_out_other_addresses(network_app):
    guesser = Visitor(network_app, address="192.0.2.7")
    statuses = [guesser.post("/sign-in", name="Supervisor ", password="guess").status_code for _ in range(6)]
    assert statuses == [401] * 5 + [429]
    assert guesser.post("/sign-in", name="supervisor", password=PASSWORD).status_code == 429
    assert Visitor(network_app, "supervisor").get("/setup").status_code == 200


def test_only_the_set_up_code_claims_a_kiosk_and_only_once(network_app, kiosk):
    kiosk.database.query("DELETE FROM users")
    visitor = Visitor(network_app)
    assert kiosk.setup_code not in visitor.get("/sign-in").text
    for code, password, status in (
        ("", PASSWORD, 401),
        ("1-2", PASSWORD, 401),
        (kiosk.setup_code, "short", 400),
    ):
        assert visitor.post("/sign-in", code=code, name="me", password=password).status_code == status
    assert kiosk.accounts.all("users") == []
    assert visitor.post("/sign-in", code=kiosk.setup_code, name="me", password=PASSWORD).status_code == 200
    second = Visitor(network_app).post("/sign-in", code=kiosk.setup_code, name="you", password=PASSWORD)
    assert second.status_code == 401
    [user] = kiosk.accounts.all("users")
    assert (user.name, user.role, user.secret_hash[:7]) == ("me", "supervisor", "scrypt:")


@pytest.mark.parametrize(
    "target", ["//evil.example", "https://evil.example", "/%5Cevil.example", "/%09/evil.example"]
)
def test_signing_in_never_leads_to_another_site(network_app, target):
    visitor = Visitor(network_app)
    form = visitor.hidden | {"name": "viewer", "password": PASSWORD}
    assert visitor.client.post(f"/sign-in?next={target}", data=form).location == "/records"


@pytest.mark.parametrize("end", ["sign out", "remove", "new password"])
def test_an_ended_sign_in_ends_its_cookie_and_its_stream(network_app, kiosk, end):
    viewer = Visitor(network_app, "viewer")
    cookie = viewer.client.get_cookie("__Host-lesionscope")
    assert cookie.secure and cookie.http_only
    with viewer.client.get("/camera/preview.mjpg") as stream:
        frames = stream.iter_encoded()
        assert b"JFIF" in next(frames) + next(frames)
        if end == "sign out":
            viewer.post("/sign-out")
        elif end == "remove":
            kiosk.accounts.remove("users", "viewer")
        else:
            kiosk.accounts.set_password("viewer", "another password")
        assert sum(1 for _ in zip(range(100), frames, strict=False)) < 100
    viewer.client.set_cookie(cookie.key, cookie.value)
    assert is_refusal(viewer.client.get("/records"))


def test_the_server_forgets_an_idle_screen_even_if_its_page_keeps_polling(screen_app, monkeypatch):
    worker = Visitor(screen_app, "operator")
    worker.begin(code="PRIVATE")
    now = time.monotonic
    for seconds, status in ((150, 200), (300, 401)):
        monkeypatch.setattr(time, "monotonic", lambda seconds=seconds: now() + seconds)
        assert worker.client.get("/records/changes").status_code == status
    assert worker.get("/visit").request.path == "/"


def test_one_browser_cannot_see_anothers_visit(screen, screen_app, kiosk):
    screen.begin()
    screen.upload(encoded(drawing()))
    path = f"/visit/photos/{stored(kiosk)[0].uid}.jpg"
    assert screen.get(path).headers["Cache-Control"] == "no-store"
    other = Visitor(screen_app)
    other.begin()
    assert other.get(path).status_code == 404


def test_only_the_supervisor_sees_class_probabilities(screen, network_app):
    screen.begin()
    screen.post("/visit/capture")
    seen = {role: "Melanoma" in Visitor(network_app, role).get("/records/1").text for role in READERS}
    assert seen == {"viewer": False, "operator": False, "supervisor": True}


def test_preview_viewers_are_capped_and_leave_the_screen_its_own(supervisor, screen):
    streams = [supervisor.client.get("/camera/preview.mjpg") for _ in range(9)]
    assert [stream.status_code for stream in streams] == [200] * 8 + [503]
    streams.pop(0).close()
    streams += [visitor.client.get("/camera/preview.mjpg") for visitor in (supervisor, screen)]
    assert [stream.status_code for stream in streams[-2:]] == [200, 200]
    for stream in streams:
        stream.close()
