-- One row. Whoever adds vectors locks it, so positions are drawn in the order of commits.
CREATE TABLE iwant_meaning (
    head           INTEGER PRIMARY KEY,
    model_in_force TEXT
) STRICT;
INSERT INTO iwant_meaning VALUES (0, NULL);

CREATE TABLE iwant_vectors (
    -- A hash of the model's name.
    model     INTEGER NOT NULL,
    -- 0 for a listing's text, and 1 for a Want's.
    purpose   INTEGER NOT NULL,
    seq       INTEGER NOT NULL,
    text_hash INTEGER NOT NULL,
    vector    BLOB NOT NULL,
    PRIMARY KEY (model, purpose, seq)
) STRICT;
CREATE UNIQUE INDEX iwant_vectors_text ON iwant_vectors (text_hash, model, purpose);

-- The place in the change feed up to which every listing has its vector.
CREATE TABLE iwant_embedded (
    model    TEXT PRIMARY KEY,
    store_id TEXT NOT NULL,
    through  INTEGER NOT NULL
) STRICT;
