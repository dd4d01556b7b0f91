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
