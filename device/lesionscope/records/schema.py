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
)
