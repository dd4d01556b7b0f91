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
