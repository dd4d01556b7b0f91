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
