-- What its Want asks for, so that a worker loads watches without looking up each Want. Null in
-- older watches.
ALTER TABLE iwant_watches ADD COLUMN demand TEXT;
