-- One row. Whoever writes to these tables locks it first, so that numbers are drawn in the order
-- of commits and no two writers wait for each other.
CREATE TABLE iwant_watch_state (
    head    BIGINT NOT NULL,
    -- The change feed and the live sources that the watches were last checked against.
    feed    TEXT NOT NULL,
    sources TEXT NOT NULL
);
INSERT INTO iwant_watch_state VALUES (0, '', '');

CREATE TABLE iwant_watch_shards (
    shard        BIGINT PRIMARY KEY,
    joined       BIGINT NOT NULL,
    position     BIGINT NOT NULL,
    caught_up_at BIGINT NOT NULL
);
INSERT INTO iwant_watch_shards SELECT generate_series(0, 31), 0, 0, 0;

CREATE TABLE iwant_watch_workers (
    id          TEXT COLLATE "C" PRIMARY KEY,
    alive_until BIGINT NOT NULL
);

CREATE TABLE iwant_watches (
    number       BIGINT PRIMARY KEY,
    id           TEXT COLLATE "C" NOT NULL UNIQUE,
    want_id      TEXT COLLATE "C" NOT NULL UNIQUE REFERENCES iwant_wants ON DELETE CASCADE,
    agent        TEXT COLLATE "C" NOT NULL,
    end_user     TEXT COLLATE "C" NOT NULL,
    -- With it, its owner had at most this many watches that had not ended.
    running      BIGINT NOT NULL,
    shard        BIGINT NOT NULL,
    notify       TEXT NOT NULL,
    host         TEXT COLLATE "C",
    secret       BYTEA NOT NULL,
    interval_ms  BIGINT NOT NULL,
    -- 0: the first check, 1: of changes, 2: of live sources too.
    next_check   BIGINT NOT NULL,
    due_at       BIGINT,
    checked_at   BIGINT,
    -- At least the number of its candidates.
    waiting      BIGINT NOT NULL,
    joined       BIGINT,
    since        BIGINT NOT NULL,
    overflowed   BIGINT NOT NULL,
    paused_at    BIGINT,
    pause_reason TEXT,
    -- Its Want's expiry, unless something ended it sooner; and its status from then on.
    ends_at      BIGINT NOT NULL,
    ends_as      TEXT NOT NULL,
    closed       BIGINT NOT NULL
);
CREATE INDEX iwant_watches_owner ON iwant_watches (agent, end_user, number);
CREATE INDEX iwant_watches_joined ON iwant_watches (joined) WHERE joined IS NOT NULL;
CREATE INDEX iwant_watches_due ON iwant_watches (next_check, due_at)
    WHERE due_at IS NOT NULL AND paused_at IS NULL;
CREATE INDEX iwant_watches_ending ON iwant_watches (ends_at) WHERE closed = 0;

-- Changed listings that matched a watch, and wait for its next check. Scores are in thousandths.
CREATE TABLE iwant_candidates (
    watch     BIGINT NOT NULL REFERENCES iwant_watches ON DELETE CASCADE,
    source    TEXT COLLATE "C" NOT NULL,
    source_id TEXT COLLATE "C" NOT NULL,
    seq       BIGINT NOT NULL,
    score     BIGINT NOT NULL,
    PRIMARY KEY (watch, source, source_id)
);

CREATE TABLE iwant_announced (
    watch     BIGINT NOT NULL REFERENCES iwant_watches ON DELETE CASCADE,
    source    TEXT COLLATE "C" NOT NULL,
    source_id TEXT COLLATE "C" NOT NULL,
    lowest    BIGINT NOT NULL,
    currency  TEXT NOT NULL,
    seq       BIGINT NOT NULL,
    sold_out  BIGINT NOT NULL,
    PRIMARY KEY (watch, source, source_id)
);
CREATE INDEX iwant_announced_listing ON iwant_announced (source_id, source);

CREATE TABLE iwant_events (
    number     BIGINT PRIMARY KEY,
    id         TEXT COLLATE "C" NOT NULL,
    watch      BIGINT NOT NULL REFERENCES iwant_watches ON DELETE CASCADE,
    agent      TEXT COLLATE "C" NOT NULL,
    end_user   TEXT COLLATE "C" NOT NULL,
    created_at BIGINT NOT NULL,
    is_test    BIGINT NOT NULL,
    -- Null for an event that is not sent anywhere.
    delivery   TEXT,
    attempts   TEXT NOT NULL,
    body       TEXT NOT NULL
);
CREATE INDEX iwant_events_watch ON iwant_events (watch, number);
CREATE INDEX iwant_events_agent ON iwant_events (agent, number);
CREATE INDEX iwant_events_user ON iwant_events (agent, end_user, number) WHERE end_user <> '';
CREATE INDEX iwant_events_age ON iwant_events (created_at);

-- The events that are still to be sent. One without a due_at waits for its watch to be resumed.
CREATE TABLE iwant_deliveries (
    event    BIGINT PRIMARY KEY REFERENCES iwant_events ON DELETE CASCADE,
    watch    BIGINT NOT NULL,
    host     TEXT COLLATE "C" NOT NULL,
    due_at   BIGINT,
    failures BIGINT NOT NULL,
    lease    BIGINT
);
CREATE INDEX iwant_deliveries_due ON iwant_deliveries (host, due_at, event) WHERE due_at IS NOT NULL;
CREATE INDEX iwant_deliveries_watch ON iwant_deliveries (watch);
