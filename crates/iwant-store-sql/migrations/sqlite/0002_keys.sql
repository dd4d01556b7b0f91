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
