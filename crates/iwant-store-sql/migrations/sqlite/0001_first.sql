-- == Shared values ==

CREATE TABLE iwant_values (
    name  TEXT PRIMARY KEY,
    value BLOB NOT NULL
) STRICT;

CREATE TABLE iwant_rarity (
    version  INTEGER PRIMARY KEY,
    snapshot BLOB NOT NULL
) STRICT;

-- == API keys ==

CREATE TABLE iwant_keys (
    agent                 TEXT PRIMARY KEY,
    name                  TEXT NOT NULL,
    hash                  BLOB NOT NULL UNIQUE,
    role                  TEXT NOT NULL,
    rate_limit_per_minute INTEGER,
    max_watches           INTEGER,
    created_at            INTEGER NOT NULL,
    revoked_at            INTEGER
) STRICT;
CREATE UNIQUE INDEX iwant_keys_in_force ON iwant_keys (name) WHERE revoked_at IS NULL;

-- == The catalogue ==

-- One row. Whoever changes a listing locks it, so positions are drawn in the order of commits.
CREATE TABLE iwant_feed (
    store_id       TEXT PRIMARY KEY,
    head           INTEGER NOT NULL,
    purged_through INTEGER NOT NULL
) STRICT;
INSERT INTO iwant_feed VALUES (lower(hex(randomblob(16))), 0, 0);

CREATE TABLE iwant_sources (
    name         TEXT PRIMARY KEY,
    listings     INTEGER NOT NULL,
    retrieved_at INTEGER NOT NULL
) STRICT;

-- A row without a hash and a body is a tombstone.
CREATE TABLE iwant_listings (
    seq             INTEGER PRIMARY KEY,
    source          TEXT NOT NULL,
    source_id       TEXT NOT NULL,
    hash            INTEGER,
    url_hash        INTEGER,
    -- When its sale next starts or ends.
    sale_changes_at INTEGER,
    price           INTEGER NOT NULL,
    sold_out        INTEGER NOT NULL,
    -- The feed keeps only the latest change, so these say where the listing was added, last got
    -- cheaper and last came back in stock (0: never).
    added_seq       INTEGER NOT NULL,
    cheaper_seq     INTEGER NOT NULL,
    restocked_seq   INTEGER NOT NULL,
    changed_at      INTEGER NOT NULL,
    body            TEXT
) STRICT;
CREATE UNIQUE INDEX iwant_listings_id ON iwant_listings (source, source_id);
-- By runs of 65,536 positions. Hashes alone would scatter each batch over the whole index, and
-- SQLite writes every page that a commit has touched.
CREATE INDEX iwant_listings_url ON iwant_listings (seq >> 16, url_hash) WHERE url_hash IS NOT NULL;
CREATE INDEX iwant_listings_sale ON iwant_listings (sale_changes_at) WHERE sale_changes_at IS NOT NULL;
CREATE INDEX iwant_listings_tombstones ON iwant_listings (changed_at) WHERE hash IS NULL;

-- == Wants ==

-- An empty end_user is the agent itself. Without matches, the Want is that of a watch.
CREATE TABLE iwant_wants (
    id          TEXT PRIMARY KEY,
    agent       TEXT NOT NULL,
    end_user    TEXT NOT NULL,
    status      TEXT NOT NULL,
    created_at  INTEGER NOT NULL,
    updated_at  INTEGER NOT NULL,
    expires_at  INTEGER NOT NULL,
    match_count INTEGER,
    body        TEXT NOT NULL,
    matches     TEXT
) STRICT;
CREATE INDEX iwant_wants_owner ON iwant_wants (agent, end_user);
CREATE INDEX iwant_wants_expiry ON iwant_wants (expires_at);

-- The listings that a Want was shown: to credit an outcome, and to find a source's copies.
CREATE TABLE iwant_shown (
    want_id   TEXT NOT NULL REFERENCES iwant_wants ON DELETE CASCADE,
    match_id  TEXT NOT NULL,
    source    TEXT NOT NULL,
    source_id TEXT NOT NULL,
    -- When its oldest copy was made. Null once all are scrubbed.
    copied_at INTEGER,
    PRIMARY KEY (want_id, match_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX iwant_shown_listing ON iwant_shown (source, source_id);
CREATE INDEX iwant_shown_age ON iwant_shown (source, copied_at) WHERE copied_at IS NOT NULL;

CREATE TABLE iwant_tokens (
    agent      TEXT NOT NULL,
    end_user   TEXT NOT NULL,
    operation  TEXT NOT NULL,
    token      TEXT NOT NULL,
    want_id    TEXT NOT NULL UNIQUE REFERENCES iwant_wants ON DELETE CASCADE,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (agent, end_user, operation, token)
) STRICT;
CREATE INDEX iwant_tokens_age ON iwant_tokens (created_at);

-- Outcomes outlive an expired Want, so they have no foreign key.
CREATE TABLE iwant_outcomes (
    want_id      TEXT NOT NULL,
    match_id     TEXT NOT NULL,
    event        TEXT NOT NULL,
    agent        TEXT NOT NULL,
    end_user     TEXT NOT NULL,
    origin_agent TEXT,
    source       TEXT,
    source_id    TEXT,
    value_cents  INTEGER,
    metadata     TEXT,
    occurred_at  INTEGER NOT NULL,
    recorded_at  INTEGER NOT NULL,
    PRIMARY KEY (want_id, match_id, event)
) STRICT;
CREATE INDEX iwant_outcomes_owner ON iwant_outcomes (agent, end_user);
CREATE INDEX iwant_outcomes_age ON iwant_outcomes (recorded_at);

-- == Feeds ==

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

-- == Interests ==

-- Addresses are keyed hashes, and whatever a person wrote or is called is in a sealed column.
CREATE TABLE iwant_sellers (
    id         TEXT PRIMARY KEY,
    handle     TEXT NOT NULL UNIQUE,
    address    BLOB NOT NULL,
    status     TEXT NOT NULL,
    sealed     BLOB NOT NULL,
    updated_at INTEGER NOT NULL
) STRICT;
CREATE INDEX iwant_sellers_address ON iwant_sellers (address);

-- A refusal outlives the seller's row, so that adding them again does not undo it.
CREATE TABLE iwant_opt_outs (
    address BLOB NOT NULL,
    seller  TEXT NOT NULL,
    PRIMARY KEY (address, seller)
) STRICT;
CREATE INDEX iwant_opt_outs_seller ON iwant_opt_outs (seller);

CREATE TABLE iwant_interests (
    id          TEXT PRIMARY KEY,
    version     INTEGER NOT NULL,
    phase       TEXT NOT NULL,
    status      TEXT NOT NULL,
    offer       BLOB NOT NULL,
    seller      TEXT NOT NULL,
    buyer       BLOB,
    check_at    INTEGER NOT NULL,
    reported_at INTEGER,
    sealed      BLOB NOT NULL
) STRICT;
CREATE INDEX iwant_interests_due ON iwant_interests (check_at);
CREATE INDEX iwant_interests_seller ON iwant_interests (seller);
CREATE INDEX iwant_interests_buyer ON iwant_interests (buyer) WHERE buyer IS NOT NULL;
CREATE INDEX iwant_interests_reported ON iwant_interests (reported_at) WHERE reported_at IS NOT NULL;

-- Sent mail is deleted. A row with a failure was given up, and holds up no other.
CREATE TABLE iwant_mail (
    id         TEXT PRIMARY KEY,
    place      INTEGER NOT NULL UNIQUE,
    kind       TEXT NOT NULL,
    recipient  BLOB NOT NULL,
    interest   TEXT REFERENCES iwant_interests ON DELETE CASCADE,
    sealed     BLOB NOT NULL,
    created_at INTEGER NOT NULL,
    due_at     INTEGER NOT NULL,
    attempts   INTEGER NOT NULL,
    failure    TEXT
) STRICT;
CREATE INDEX iwant_mail_recipient ON iwant_mail (recipient, place);
CREATE INDEX iwant_mail_interest ON iwant_mail (interest);
CREATE INDEX iwant_mail_turn ON iwant_mail ((interest IS NULL), place) WHERE failure IS NULL;

CREATE TABLE iwant_quotas (
    subject    BLOB PRIMARY KEY,
    used       INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX iwant_quotas_expiry ON iwant_quotas (expires_at);

CREATE TABLE iwant_blocks (
    subject BLOB PRIMARY KEY
) STRICT;

CREATE TABLE iwant_forwards (
    id         TEXT PRIMARY KEY,
    sealed     BLOB NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX iwant_forwards_expiry ON iwant_forwards (expires_at);

-- == Watches ==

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

-- == Reports ==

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
