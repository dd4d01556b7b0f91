-- Addresses are keyed hashes, and whatever a person wrote or is called is in a sealed column.
CREATE TABLE iwant_sellers (
    id         TEXT PRIMARY KEY,
    handle     TEXT NOT NULL UNIQUE,
    address    BLOB NOT NULL,
    status     TEXT NOT NULL,
    sealed     BLOB NOT NULL,
    updated_at INTEGER NOT NULL
) STRICT;
CREATE INDEX iwant_sellers_address ON iwant_sellers (address);

-- A refusal outlives the seller's row, so that adding them again does not undo it.
CREATE TABLE iwant_opt_outs (
    address BLOB NOT NULL,
    seller  TEXT NOT NULL,
    PRIMARY KEY (address, seller)
) STRICT;
CREATE INDEX iwant_opt_outs_seller ON iwant_opt_outs (seller);

CREATE TABLE iwant_interests (
    id          TEXT PRIMARY KEY,
    version     INTEGER NOT NULL,
    phase       TEXT NOT NULL,
    status      TEXT NOT NULL,
    offer       BLOB NOT NULL,
    seller      TEXT NOT NULL,
    buyer       BLOB,
    check_at    INTEGER NOT NULL,
    reported_at INTEGER,
    sealed      BLOB NOT NULL
) STRICT;
CREATE INDEX iwant_interests_due ON iwant_interests (check_at);
CREATE INDEX iwant_interests_seller ON iwant_interests (seller);
CREATE INDEX iwant_interests_buyer ON iwant_interests (buyer) WHERE buyer IS NOT NULL;
CREATE INDEX iwant_interests_reported ON iwant_interests (reported_at) WHERE reported_at IS NOT NULL;

-- Sent mail is deleted. A row with a failure was given up, and holds up no other.
CREATE TABLE iwant_mail (
    id         TEXT PRIMARY KEY,
    place      INTEGER NOT NULL UNIQUE,
    kind       TEXT NOT NULL,
    recipient  BLOB NOT NULL,
    interest   TEXT REFERENCES iwant_interests ON DELETE CASCADE,
    sealed     BLOB NOT NULL,
    created_at INTEGER NOT NULL,
    due_at     INTEGER NOT NULL,
    attempts   INTEGER NOT NULL,
    failure    TEXT
) STRICT;
CREATE INDEX iwant_mail_recipient ON iwant_mail (recipient, place);
CREATE INDEX iwant_mail_interest ON iwant_mail (interest);
CREATE INDEX iwant_mail_turn ON iwant_mail ((interest IS NULL), place) WHERE failure IS NULL;

CREATE TABLE iwant_quotas (
    subject    BLOB PRIMARY KEY,
    used       INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX iwant_quotas_expiry ON iwant_quotas (expires_at);

CREATE TABLE iwant_blocks (
    subject BLOB PRIMARY KEY
) STRICT;

CREATE TABLE iwant_forwards (
    id         TEXT PRIMARY KEY,
    sealed     BLOB NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX iwant_forwards_expiry ON iwant_forwards (expires_at);
