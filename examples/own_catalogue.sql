-- The table of the marketplace in own_catalogue.rs.
CREATE TABLE adverts (
    id          TEXT PRIMARY KEY,
    title       TEXT NOT NULL,
    category    TEXT NOT NULL,
    price_cents INTEGER NOT NULL,
    seller      TEXT NOT NULL,
    is_removed  INTEGER NOT NULL DEFAULT 0,
    -- Each change takes the next number. On PostgreSQL, draw it from a counter row that the
    -- transaction locks, since a sequence can commit out of order.
    seq         INTEGER NOT NULL UNIQUE,
    changed_at  INTEGER NOT NULL
);
