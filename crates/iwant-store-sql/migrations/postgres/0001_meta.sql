CREATE TABLE iwant_values (
    name  TEXT COLLATE "C" PRIMARY KEY,
    value BYTEA NOT NULL
);

CREATE TABLE iwant_rarity (
    version  BIGINT PRIMARY KEY,
    snapshot BYTEA NOT NULL
);
