CREATE TABLE iwant_values (
    name  TEXT PRIMARY KEY,
    value BLOB NOT NULL
) STRICT;

CREATE TABLE iwant_rarity (
    version  INTEGER PRIMARY KEY,
    snapshot BLOB NOT NULL
) STRICT;
