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
