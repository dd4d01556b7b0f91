-- A source's key that may see demand, and a self-registered key that the operator vouches for.
ALTER TABLE iwant_keys ADD COLUMN sees_demand BIGINT NOT NULL DEFAULT 0;
ALTER TABLE iwant_keys ADD COLUMN is_approved BIGINT NOT NULL DEFAULT 0;
