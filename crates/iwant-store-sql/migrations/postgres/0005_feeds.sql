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
