-- A table of the shop in mounted.rs.
CREATE TABLE tokens (token TEXT PRIMARY KEY, partner TEXT NOT NULL);
