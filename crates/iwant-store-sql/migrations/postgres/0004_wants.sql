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
