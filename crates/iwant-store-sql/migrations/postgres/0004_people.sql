-- == Mail and interests ==

ALTER TABLE iwant_interests DROP COLUMN phase;

-- Why a mail that is still being tried has not left.
ALTER TABLE iwant_mail ADD COLUMN delay TEXT;
ALTER TABLE iwant_mail ADD COLUMN is_bulk BIGINT NOT NULL DEFAULT 0;
UPDATE iwant_mail SET is_bulk = 1 WHERE interest IS NULL;
DROP INDEX iwant_mail_turn;
CREATE INDEX iwant_mail_turn ON iwant_mail (is_bulk, place) WHERE failure IS NULL;

ALTER TABLE iwant_blocks ADD COLUMN seller TEXT;
ALTER TABLE iwant_blocks ADD COLUMN report TEXT;
ALTER TABLE iwant_blocks ADD COLUMN since BIGINT;

-- A seller's "stop" holds for every id with their address, unless they said yes again afterwards.
UPDATE iwant_sellers SET status = '"opted_out"' WHERE EXISTS (
    SELECT 1 FROM iwant_sellers AS stopped JOIN iwant_opt_outs AS refusal
        ON refusal.seller = stopped.id AND refusal.address = stopped.address
    WHERE stopped.address = iwant_sellers.address AND stopped.updated_at >= iwant_sellers.updated_at);

-- == The console ==

-- A session holds while one of its keys is in force. It has two while it rotates its own.
CREATE TABLE iwant_sessions (
    id         BYTEA NOT NULL,
    key_hash   BYTEA NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (id, key_hash)
);

-- == Reports ==

ALTER TABLE iwant_demand ADD COLUMN end_user TEXT COLLATE "C" NOT NULL DEFAULT '';
UPDATE iwant_demand SET end_user = wants.end_user FROM iwant_wants AS wants
    WHERE wants.id = iwant_demand.want_id AND wants.end_user <> '';
-- The kind as the caller wrote it, where that differs.
ALTER TABLE iwant_demand ADD COLUMN wording TEXT COLLATE "C";

-- A day's searches for a thing that was not found, in one wording, of which the id is a keyed hash.
CREATE TABLE iwant_unmet_searches (
    day      BIGINT NOT NULL,
    id       BYTEA NOT NULL,
    sealed   BYTEA NOT NULL,
    searches BIGINT NOT NULL,
    -- A few marks of different callers, as a JSON array.
    callers  TEXT NOT NULL,
    PRIMARY KEY (day, id)
);
