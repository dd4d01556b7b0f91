-- When each transaction that changed the catalogue was made, by the last position that it drew.
CREATE TABLE iwant_feed_times (
    head       INTEGER PRIMARY KEY,
    changed_at INTEGER NOT NULL
) STRICT;
INSERT INTO iwant_feed_times
SELECT head, COALESCE((SELECT changed_at FROM iwant_listings ORDER BY seq DESC LIMIT 1), 0)
FROM iwant_feed;

-- Counting rotations tells a restore which of two secrets is the later.
ALTER TABLE iwant_keys ADD COLUMN rotations INTEGER NOT NULL DEFAULT 0;
ALTER TABLE iwant_keys ADD COLUMN max_total_watches INTEGER;

-- With it, its agent and all of that one's users had at most this many watches that had not ended.
ALTER TABLE iwant_watches ADD COLUMN agent_running INTEGER NOT NULL DEFAULT 4294967295;
CREATE INDEX iwant_watches_agent ON iwant_watches (agent, number, ends_at);

-- The column host holds a queue: each agent has its own to each host.
UPDATE iwant_watches SET host = host || ' ' || agent WHERE host IS NOT NULL;
UPDATE iwant_deliveries SET host = (SELECT host FROM iwant_watches WHERE number = watch);
