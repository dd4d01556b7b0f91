CREATE TABLE iwant_scheduled_feeds (
    source       TEXT PRIMARY KEY,
    sealed_url   BLOB NOT NULL,
    host         TEXT NOT NULL,
    every_s      INTEGER NOT NULL,
    options      TEXT NOT NULL,
    due_at       INTEGER NOT NULL,
    failures     INTEGER NOT NULL,
    validators   TEXT NOT NULL,
    holder       TEXT,
    leased_until INTEGER
) STRICT;

-- The latest import of each source, and when all of its listings were last known to be right.
CREATE TABLE iwant_imports (
    source       TEXT PRIMARY KEY,
    confirmed_at INTEGER,
    began_at     INTEGER,
    is_success   INTEGER,
    report       TEXT
) STRICT;
