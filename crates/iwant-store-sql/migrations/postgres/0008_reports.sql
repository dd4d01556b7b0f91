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
