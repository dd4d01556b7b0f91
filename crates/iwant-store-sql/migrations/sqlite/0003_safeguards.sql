-- When each transaction that changed the catalogue was made, by the last position that it drew.
CREATE TABLE iwant_feed_times (
    head       INTEGER PRIMARY KEY,
    changed_at INTEGER NOT NULL
) STRICT;
INSERT INTO iwant_feed_times
SELECT head, COALESCE((SELECT changed_at FROM iwant_listings ORDER BY seq DESC LIMIT 1), 0)
FROM iwant_feed;
