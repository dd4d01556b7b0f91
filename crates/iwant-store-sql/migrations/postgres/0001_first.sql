-- == Shared values ==

CREATE TABLE iwant_values (
    name  TEXT COLLATE "C" PRIMARY KEY,
    value BYTEA NOT NULL
);

CREATE TABLE iwant_rarity (
    version  BIGINT PRIMARY KEY,
    snapshot BYTEA NOT NULL
);

-- == API keys ==

CREATE TABLE iwant_keys (
    agent                 TEXT COLLATE "C" PRIMARY KEY,
    name                  TEXT COLLATE "C" NOT NULL,
    hash                  BYTEA NOT NULL UNIQUE,
    role                  TEXT NOT NULL,
    rate_limit_per_minute BIGINT,
    max_watches           BIGINT,
    created_at            BIGINT NOT NULL,
    revoked_at            BIGINT
);
CREATE UNIQUE INDEX iwant_keys_in_force ON iwant_keys (name) WHERE revoked_at IS NULL;

-- == The catalogue ==

-- One row. Whoever changes a listing locks it, so positions are drawn in the order of commits.
CREATE TABLE iwant_feed (
    store_id       TEXT COLLATE "C" PRIMARY KEY,
    head           BIGINT NOT NULL,
    purged_through BIGINT NOT NULL
);
INSERT INTO iwant_feed VALUES (replace(gen_random_uuid()::text, '-', ''), 0, 0);

CREATE TABLE iwant_sources (
    name         TEXT COLLATE "C" PRIMARY KEY,
    listings     BIGINT NOT NULL,
    retrieved_at BIGINT NOT NULL
);

-- A row without a hash and a body is a tombstone.
CREATE TABLE iwant_listings (
    seq             BIGINT PRIMARY KEY,
    source          TEXT COLLATE "C" NOT NULL,
    source_id       TEXT COLLATE "C" NOT NULL,
    hash            BIGINT,
    url_hash        BIGINT,
    -- When its sale next starts or ends.
    sale_changes_at BIGINT,
    price           BIGINT NOT NULL,
    sold_out        BIGINT NOT NULL,
    -- The feed keeps only the latest change, so these say where the listing was added, last got
    -- cheaper and last came back in stock (0: never).
    added_seq       BIGINT NOT NULL,
    cheaper_seq     BIGINT NOT NULL,
    restocked_seq   BIGINT NOT NULL,
    changed_at      BIGINT NOT NULL,
    body            TEXT
);
CREATE UNIQUE INDEX iwant_listings_id ON iwant_listings (source, source_id);
CREATE INDEX iwant_listings_url ON iwant_listings (url_hash) WHERE url_hash IS NOT NULL;
CREATE INDEX iwant_listings_sale ON iwant_listings (sale_changes_at) WHERE sale_changes_at IS NOT NULL;
CREATE INDEX iwant_listings_tombstones ON iwant_listings (changed_at) WHERE hash IS NULL;

-- == Wants ==

-- An empty end_user is the agent itself. Without matches, the Want is that of a watch.
CREATE TABLE iwant_wants (
    id          TEXT COLLATE "C" PRIMARY KEY,
    agent       TEXT COLLATE "C" NOT NULL,
    end_user    TEXT COLLATE "C" NOT NULL,
    status      TEXT NOT NULL,
    created_at  BIGINT NOT NULL,
    updated_at  BIGINT NOT NULL,
    expires_at  BIGINT NOT NULL,
    match_count BIGINT,
    body        TEXT NOT NULL,
    matches     TEXT
);
CREATE INDEX iwant_wants_owner ON iwant_wants (agent, end_user);
CREATE INDEX iwant_wants_expiry ON iwant_wants (expires_at);

-- The listings that a Want was shown: to credit an outcome, and to find a source's copies.
CREATE TABLE iwant_shown (
    want_id   TEXT COLLATE "C" NOT NULL REFERENCES iwant_wants ON DELETE CASCADE,
    match_id  TEXT COLLATE "C" NOT NULL,
    source    TEXT COLLATE "C" NOT NULL,
    source_id TEXT COLLATE "C" NOT NULL,
    -- When its oldest copy was made. Null once all are scrubbed.
    copied_at BIGINT,
    PRIMARY KEY (want_id, match_id)
);
CREATE INDEX iwant_shown_listing ON iwant_shown (source, source_id);
CREATE INDEX iwant_shown_age ON iwant_shown (source, copied_at) WHERE copied_at IS NOT NULL;

CREATE TABLE iwant_tokens (
    agent      TEXT COLLATE "C" NOT NULL,
    end_user   TEXT COLLATE "C" NOT NULL,
    operation  TEXT COLLATE "C" NOT NULL,
    token      TEXT COLLATE "C" NOT NULL,
    want_id    TEXT COLLATE "C" NOT NULL UNIQUE REFERENCES iwant_wants ON DELETE CASCADE,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (agent, end_user, operation, token)
);
CREATE INDEX iwant_tokens_age ON iwant_tokens (created_at);

-- Outcomes outlive an expired Want, so they have no foreign key.
CREATE TABLE iwant_outcomes (
    want_id      TEXT COLLATE "C" NOT NULL,
    match_id     TEXT COLLATE "C" NOT NULL,
    event        TEXT COLLATE "C" NOT NULL,
    agent        TEXT COLLATE "C" NOT NULL,
    end_user     TEXT COLLATE "C" NOT NULL,
    origin_agent TEXT COLLATE "C",
    source       TEXT COLLATE "C",
    source_id    TEXT COLLATE "C",
    value_cents  BIGINT,
    metadata     TEXT,
    occurred_at  BIGINT NOT NULL,
    recorded_at  BIGINT NOT NULL,
    PRIMARY KEY (want_id, match_id, event)
);
CREATE INDEX iwant_outcomes_owner ON iwant_outcomes (agent, end_user);
CREATE INDEX iwant_outcomes_age ON iwant_outcomes (recorded_at);

-- == Feeds ==

CREATE TABLE iwant_scheduled_feeds (
    source       TEXT COLLATE "C" PRIMARY KEY,
    sealed_url   BYTEA NOT NULL,
    host         TEXT NOT NULL,
    every_s      BIGINT NOT NULL,
    options      TEXT NOT NULL,
    due_at       BIGINT NOT NULL,
    failures     BIGINT NOT NULL,
    validators   TEXT NOT NULL,
    holder       TEXT,
    leased_until BIGINT
);

-- The latest import of each source, and when all of its listings were last known to be right.
CREATE TABLE iwant_imports (
    source       TEXT COLLATE "C" PRIMARY KEY,
    confirmed_at BIGINT,
    began_at     BIGINT,
    is_success   BIGINT,
    report       TEXT
);

-- == Interests ==

-- Addresses are keyed hashes, and whatever a person wrote or is called is in a sealed column.
CREATE TABLE iwant_sellers (
    id         TEXT COLLATE "C" PRIMARY KEY,
    handle     TEXT COLLATE "C" NOT NULL UNIQUE,
    address    BYTEA NOT NULL,
    status     TEXT NOT NULL,
    sealed     BYTEA NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX iwant_sellers_address ON iwant_sellers (address);

-- A refusal outlives the seller's row, so that adding them again does not undo it.
CREATE TABLE iwant_opt_outs (
    address BYTEA NOT NULL,
    seller  TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (address, seller)
);
CREATE INDEX iwant_opt_outs_seller ON iwant_opt_outs (seller);

CREATE TABLE iwant_interests (
    id          TEXT COLLATE "C" PRIMARY KEY,
    version     BIGINT NOT NULL,
    phase       TEXT NOT NULL,
    status      TEXT NOT NULL,
    offer       BYTEA NOT NULL,
    seller      TEXT COLLATE "C" NOT NULL,
    buyer       BYTEA,
    check_at    BIGINT NOT NULL,
    reported_at BIGINT,
    sealed      BYTEA NOT NULL
);
CREATE INDEX iwant_interests_due ON iwant_interests (check_at);
CREATE INDEX iwant_interests_seller ON iwant_interests (seller);
CREATE INDEX iwant_interests_buyer ON iwant_interests (buyer) WHERE buyer IS NOT NULL;
CREATE INDEX iwant_interests_reported ON iwant_interests (reported_at) WHERE reported_at IS NOT NULL;

-- Sent mail is deleted. A row with a failure was given up, and holds up no other.
CREATE TABLE iwant_mail (
    id         TEXT COLLATE "C" PRIMARY KEY,
    place      BIGINT NOT NULL UNIQUE,
    kind       TEXT NOT NULL,
    recipient  BYTEA NOT NULL,
    interest   TEXT COLLATE "C" REFERENCES iwant_interests ON DELETE CASCADE,
    sealed     BYTEA NOT NULL,
    created_at BIGINT NOT NULL,
    due_at     BIGINT NOT NULL,
    attempts   BIGINT NOT NULL,
    failure    TEXT
);
CREATE INDEX iwant_mail_recipient ON iwant_mail (recipient, place);
CREATE INDEX iwant_mail_interest ON iwant_mail (interest);
CREATE INDEX iwant_mail_turn ON iwant_mail ((interest IS NULL), place) WHERE failure IS NULL;

CREATE TABLE iwant_quotas (
    subject    BYTEA PRIMARY KEY,
    used       BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX iwant_quotas_expiry ON iwant_quotas (expires_at);

CREATE TABLE iwant_blocks (
    subject BYTEA PRIMARY KEY
);

CREATE TABLE iwant_forwards (
    id         TEXT COLLATE "C" PRIMARY KEY,
    sealed     BYTEA NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX iwant_forwards_expiry ON iwant_forwards (expires_at);

-- == Watches ==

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

-- == Reports ==

-- What reports read of a Want. Its own row is some kilobytes wide, and too slow to scan.
CREATE TABLE iwant_demand (
    want_id      TEXT COLLATE "C" PRIMARY KEY REFERENCES iwant_wants ON DELETE CASCADE,
    -- Days since 1970 began.
    day          BIGINT NOT NULL,
    agent        TEXT COLLATE "C" NOT NULL,
    origin_agent TEXT COLLATE "C",
    kind         TEXT COLLATE "C" NOT NULL,
    currency     TEXT COLLATE "C",
    budget       BIGINT,
    emptied_by   TEXT COLLATE "C",
    -- The sources of its matches, as a sorted JSON array; null while it has had none.
    sources      TEXT COLLATE "C"
);

CREATE TABLE iwant_searches (
    day   BIGINT PRIMARY KEY,
    total BIGINT NOT NULL,
    unmet BIGINT NOT NULL
);
