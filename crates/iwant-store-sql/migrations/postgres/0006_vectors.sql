-- One row. Whoever adds vectors locks it, so positions are drawn in the order of commits.
CREATE TABLE iwant_meaning (
    head           BIGINT PRIMARY KEY,
    model_in_force TEXT COLLATE "C"
);
INSERT INTO iwant_meaning VALUES (0, NULL);

CREATE TABLE iwant_vectors (
    -- A hash of the model's name.
    model     BIGINT NOT NULL,
    -- 0 for a listing's text, and 1 for a Want's.
    purpose   BIGINT NOT NULL,
    seq       BIGINT NOT NULL,
    text_hash BIGINT NOT NULL,
    vector    BYTEA NOT NULL,
    PRIMARY KEY (model, purpose, seq)
);
CREATE UNIQUE INDEX iwant_vectors_text ON iwant_vectors (text_hash, model, purpose);

-- The place in the change feed up to which every listing has its vector.
CREATE TABLE iwant_embedded (
    model    TEXT COLLATE "C" PRIMARY KEY,
    store_id TEXT COLLATE "C" NOT NULL,
    through  BIGINT NOT NULL
);
