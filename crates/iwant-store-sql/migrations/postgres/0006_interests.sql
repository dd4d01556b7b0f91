-- Addresses are keyed hashes, and whatever a person wrote or is called is in a sealed column.
CREATE TABLE iwant_sellers (
    id         TEXT COLLATE "C" PRIMARY KEY,
    handle     TEXT COLLATE "C" NOT NULL UNIQUE,
    address    BYTEA NOT NULL,
    status     TEXT NOT NULL,
    sealed     BYTEA NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX iwant_sellers_address ON iwant_sellers (address);

-- A refusal outlives the seller's row, so that adding them again does not undo it.
CREATE TABLE iwant_opt_outs (
    address BYTEA NOT NULL,
    seller  TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (address, seller)
);
CREATE INDEX iwant_opt_outs_seller ON iwant_opt_outs (seller);

CREATE TABLE iwant_interests (
    id          TEXT COLLATE "C" PRIMARY KEY,
    version     BIGINT NOT NULL,
    phase       TEXT NOT NULL,
    status      TEXT NOT NULL,
    offer       BYTEA NOT NULL,
    seller      TEXT COLLATE "C" NOT NULL,
    buyer       BYTEA,
    check_at    BIGINT NOT NULL,
    reported_at BIGINT,
    sealed      BYTEA NOT NULL
);
CREATE INDEX iwant_interests_due ON iwant_interests (check_at);
CREATE INDEX iwant_interests_seller ON iwant_interests (seller);
CREATE INDEX iwant_interests_buyer ON iwant_interests (buyer) WHERE buyer IS NOT NULL;
CREATE INDEX iwant_interests_reported ON iwant_interests (reported_at) WHERE reported_at IS NOT NULL;

-- Sent mail is deleted. A row with a failure was given up, and holds up no other.
CREATE TABLE iwant_mail (
    id         TEXT COLLATE "C" PRIMARY KEY,
    place      BIGINT NOT NULL UNIQUE,
    kind       TEXT NOT NULL,
    recipient  BYTEA NOT NULL,
    interest   TEXT COLLATE "C" REFERENCES iwant_interests ON DELETE CASCADE,
    sealed     BYTEA NOT NULL,
    created_at BIGINT NOT NULL,
    due_at     BIGINT NOT NULL,
    attempts   BIGINT NOT NULL,
    failure    TEXT
);
CREATE INDEX iwant_mail_recipient ON iwant_mail (recipient, place);
CREATE INDEX iwant_mail_interest ON iwant_mail (interest);
CREATE INDEX iwant_mail_turn ON iwant_mail ((interest IS NULL), place) WHERE failure IS NULL;

CREATE TABLE iwant_quotas (
    subject    BYTEA PRIMARY KEY,
    used       BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX iwant_quotas_expiry ON iwant_quotas (expires_at);

CREATE TABLE iwant_blocks (
    subject BYTEA PRIMARY KEY
);

CREATE TABLE iwant_forwards (
    id         TEXT COLLATE "C" PRIMARY KEY,
    sealed     BYTEA NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX iwant_forwards_expiry ON iwant_forwards (expires_at);
