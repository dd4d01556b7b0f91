-- One row. Whoever writes to these tables locks it first, so that numbers are drawn in the order
-- of commits and no two writers wait for each other.
CREATE TABLE iwant_watch_state (
    head    INTEGER NOT NULL,
    -- The change feed and the live sources that the watches were last checked against.
    feed    TEXT NOT NULL,
    sources TEXT NOT NULL
) STRICT;
INSERT INTO iwant_watch_state VALUES (0, '', '');

CREATE TABLE iwant_watch_shards (
    shard        INTEGER PRIMARY KEY,
    joined       INTEGER NOT NULL,
    position     INTEGER NOT NULL,
    caught_up_at INTEGER NOT NULL
) STRICT;
WITH RECURSIVE shards (shard) AS (SELECT 0 UNION ALL SELECT shard + 1 FROM shards WHERE shard < 31)
INSERT INTO iwant_watch_shards SELECT shard, 0, 0, 0 FROM shards;

CREATE TABLE iwant_watch_workers (
    id          TEXT PRIMARY KEY,
    alive_until INTEGER NOT NULL
) STRICT;

CREATE TABLE iwant_watches (
    number       INTEGER PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE,
    want_id      TEXT NOT NULL UNIQUE REFERENCES iwant_wants ON DELETE CASCADE,
    agent        TEXT NOT NULL,
    end_user     TEXT NOT NULL,
    -- With it, its owner had at most this many watches that had not ended.
    running      INTEGER NOT NULL,
    shard        INTEGER NOT NULL,
    notify       TEXT NOT NULL,
    host         TEXT,
    secret       BLOB NOT NULL,
    interval_ms  INTEGER NOT NULL,
    -- 0: the first check, 1: of changes, 2: of live sources too.
    next_check   INTEGER NOT NULL,
    due_at       INTEGER,
    checked_at   INTEGER,
    -- At least the number of its candidates.
    waiting      INTEGER NOT NULL,
    joined       INTEGER,
    since        INTEGER NOT NULL,
    overflowed   INTEGER NOT NULL,
    paused_at    INTEGER,
    pause_reason TEXT,
    -- Its Want's expiry, unless something ended it sooner; and its status from then on.
    ends_at      INTEGER NOT NULL,
    ends_as      TEXT NOT NULL,
    closed       INTEGER NOT NULL
) STRICT;
CREATE INDEX iwant_watches_owner ON iwant_watches (agent, end_user, number);
CREATE INDEX iwant_watches_joined ON iwant_watches (joined) WHERE joined IS NOT NULL;
CREATE INDEX iwant_watches_due ON iwant_watches (next_check, due_at)
    WHERE due_at IS NOT NULL AND paused_at IS NULL;
CREATE INDEX iwant_watches_ending ON iwant_watches (ends_at) WHERE closed = 0;

-- Changed listings that matched a watch, and wait for its next check. Scores are in thousandths.
CREATE TABLE iwant_candidates (
    watch     INTEGER NOT NULL REFERENCES iwant_watches ON DELETE CASCADE,
    source    TEXT NOT NULL,
    source_id TEXT NOT NULL,
    seq       INTEGER NOT NULL,
    score     INTEGER NOT NULL,
    PRIMARY KEY (watch, source, source_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE iwant_announced (
    watch     INTEGER NOT NULL REFERENCES iwant_watches ON DELETE CASCADE,
    source    TEXT NOT NULL,
    source_id TEXT NOT NULL,
    lowest    INTEGER NOT NULL,
    currency  TEXT NOT NULL,
    seq       INTEGER NOT NULL,
    sold_out  INTEGER NOT NULL,
    PRIMARY KEY (watch, source, source_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX iwant_announced_listing ON iwant_announced (source_id, source);

CREATE TABLE iwant_events (
    number     INTEGER PRIMARY KEY,
    id         TEXT NOT NULL,
    watch      INTEGER NOT NULL REFERENCES iwant_watches ON DELETE CASCADE,
    agent      TEXT NOT NULL,
    end_user   TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    is_test    INTEGER NOT NULL,
    -- Null for an event that is not sent anywhere.
    delivery   TEXT,
    attempts   TEXT NOT NULL,
    body       TEXT NOT NULL
) STRICT;
CREATE INDEX iwant_events_watch ON iwant_events (watch, number);
CREATE INDEX iwant_events_agent ON iwant_events (agent, number);
CREATE INDEX iwant_events_user ON iwant_events (agent, end_user, number) WHERE end_user <> '';
CREATE INDEX iwant_events_age ON iwant_events (created_at);

-- The events that are still to be sent. One without a due_at waits for its watch to be resumed.
CREATE TABLE iwant_deliveries (
    event    INTEGER PRIMARY KEY REFERENCES iwant_events ON DELETE CASCADE,
    watch    INTEGER NOT NULL,
    host     TEXT NOT NULL,
    due_at   INTEGER,
    failures INTEGER NOT NULL,
    lease    INTEGER
) STRICT;
CREATE INDEX iwant_deliveries_due ON iwant_deliveries (host, due_at, event) WHERE due_at IS NOT NULL;
CREATE INDEX iwant_deliveries_watch ON iwant_deliveries (watch);
