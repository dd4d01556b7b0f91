-- What reports read of a Want. Its own row is some kilobytes wide, and too slow to scan.
CREATE TABLE iwant_demand (
    want_id      TEXT PRIMARY KEY REFERENCES iwant_wants ON DELETE CASCADE,
    -- Days since 1970 began.
    day          INTEGER NOT NULL,
    agent        TEXT NOT NULL,
    origin_agent TEXT,
    kind         TEXT NOT NULL,
    currency     TEXT,
    budget       INTEGER,
    emptied_by   TEXT,
    -- The sources of its matches, as a sorted JSON array; null while it has had none.
    sources      TEXT
) STRICT, WITHOUT ROWID;

CREATE TABLE iwant_searches (
    day   INTEGER PRIMARY KEY,
    total INTEGER NOT NULL,
    unmet INTEGER NOT NULL
) STRICT;
