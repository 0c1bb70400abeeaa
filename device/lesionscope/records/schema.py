"""The database's tables. A released migration is never edited; a change is a new entry at the end."""

MIGRATIONS = (
    """
    -- Rows here stay narrow so that a search can scan them all; the bulky JSON is in `details`.
    CREATE TABLE records (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        uid TEXT NOT NULL UNIQUE,
        revision INTEGER NOT NULL,
        visit TEXT NOT NULL,
        spot INTEGER NOT NULL,
        taken_at TEXT NOT NULL,
        kiosk_day INTEGER NOT NULL,
        person_code TEXT NOT NULL,
        person_key TEXT NOT NULL,
        site TEXT NOT NULL,
        region TEXT NOT NULL,
        view TEXT NOT NULL,
        source TEXT NOT NULL,
        operator TEXT NOT NULL,
        outcome TEXT NOT NULL,
        urgent INTEGER NOT NULL,
        finished INTEGER NOT NULL,
        model TEXT NOT NULL,
        diagnosis TEXT NOT NULL,
        referral_status TEXT NOT NULL,
        search_text TEXT NOT NULL
    );
    CREATE INDEX records_by_time ON records (taken_at);
    CREATE INDEX records_by_person ON records (person_key);
    CREATE INDEX records_by_visit ON records (visit);
    CREATE INDEX records_by_revision ON records (revision);
    CREATE TABLE details (
        id INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
        json TEXT NOT NULL
    );
    CREATE TABLE erasures (uid TEXT PRIMARY KEY, revision INTEGER NOT NULL);
    CREATE TABLE state (name TEXT PRIMARY KEY, value NOT NULL);
    INSERT INTO state VALUES ('revision', 0), ('kiosk_day', 0), ('last_date', ''), ('settings', '{}');
    CREATE TABLE users (name TEXT PRIMARY KEY, role TEXT NOT NULL, secret_hash TEXT NOT NULL);
    CREATE TABLE tokens (name TEXT PRIMARY KEY, role TEXT NOT NULL, secret_hash TEXT NOT NULL UNIQUE);
    CREATE TABLE audit (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        at TEXT NOT NULL,
        who TEXT NOT NULL,
        address TEXT NOT NULL,
        action TEXT NOT NULL,
        subject TEXT NOT NULL
    );
    """,
    """
    -- The last four columns are those of the person's most pressing referral.
    CREATE TABLE people (
        id INTEGER PRIMARY KEY,
        code TEXT NOT NULL,
        key TEXT UNIQUE,
        near_key TEXT NOT NULL,
        stage INTEGER,
        gravity INTEGER,
        due TEXT,
        visit TEXT
    );
    CREATE INDEX people_to_follow_up ON people (stage, gravity, due) WHERE stage IS NOT NULL;
    CREATE INDEX people_by_near_key ON people (near_key);
    -- Narrow, like `records`. The decision is in `visit_details`.
    CREATE TABLE visits (
        id INTEGER PRIMARY KEY,
        uid TEXT NOT NULL UNIQUE,
        person INTEGER NOT NULL,
        started_at TEXT NOT NULL,
        outcome TEXT NOT NULL,
        urgent INTEGER NOT NULL,
        referral_status TEXT NOT NULL DEFAULT '',
        photos INTEGER NOT NULL DEFAULT 0,
        retakes INTEGER NOT NULL DEFAULT 0,
        practice INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX visits_by_time ON visits (started_at, outcome, urgent, photos, retakes, practice);
    CREATE INDEX visits_by_person ON visits (person);
    CREATE TABLE visit_details (visit TEXT PRIMARY KEY, json TEXT NOT NULL);
    -- What follows from a visit and its events, for the follow-up list, the review queue and reports.
    CREATE TABLE standings (
        visit TEXT PRIMARY KEY,
        number INTEGER NOT NULL,
        day TEXT NOT NULL,
        stage INTEGER,
        gravity INTEGER,
        due TEXT,
        opinion TEXT NOT NULL,
        queued INTEGER,
        facts TEXT NOT NULL
    );
    CREATE INDEX standings_by_day ON standings (day);
    CREATE INDEX review_queue ON standings (queued, number) WHERE queued IS NOT NULL;
    -- Phone numbers, villages and the notes on events. Only personal_text.py reads or writes the text.
    CREATE TABLE personal_text (
        visit TEXT NOT NULL, name TEXT NOT NULL, text NOT NULL, PRIMARY KEY (visit, name)
    );
    CREATE TABLE declined (
        day TEXT NOT NULL, run TEXT NOT NULL, people INTEGER NOT NULL, PRIMARY KEY (day, run)
    );
    CREATE TABLE review_files (uid TEXT PRIMARY KEY, reviewer TEXT NOT NULL, key TEXT NOT NULL);
    CREATE TABLE spots (
        uid TEXT PRIMARY KEY, person INTEGER NOT NULL, site TEXT NOT NULL, region TEXT NOT NULL
    );
    CREATE INDEX spots_by_person ON spots (person);
    CREATE TABLE referral_events (
        id INTEGER PRIMARY KEY,
        uid TEXT NOT NULL UNIQUE,
        visit TEXT NOT NULL,
        spot INTEGER,
        record TEXT NOT NULL,
        kind TEXT NOT NULL,
        detail TEXT NOT NULL,
        at TEXT NOT NULL,
        who TEXT NOT NULL,
        day TEXT NOT NULL,
        basis TEXT NOT NULL
    );
    CREATE INDEX referral_events_by_visit ON referral_events (visit);
    CREATE TRIGGER events_stay BEFORE UPDATE ON referral_events
    BEGIN SELECT RAISE(ABORT, 'an event is never changed'); END;
    CREATE TABLE open_visits (visit TEXT PRIMARY KEY, json TEXT NOT NULL);
    ALTER TABLE records ADD COLUMN visit_id INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE records ADD COLUMN spot_uid TEXT NOT NULL DEFAULT '';
    ALTER TABLE records ADD COLUMN photo_missing INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX records_by_spot ON records (spot_uid);
    UPDATE records SET search_text = searchable(search_text);
    ALTER TABLE tokens ADD COLUMN maker TEXT NOT NULL DEFAULT ''
    """,
)
VISITS_CAME_WITH = 2  # the migration after which an older file's visits are worked out from its records
