CREATE TABLE iwant_hooks (
    name          TEXT PRIMARY KEY,
    registered_at INTEGER NOT NULL
) STRICT;

-- Each refers to one subject and copies nothing, so erasure and retention need not know of it.
CREATE TABLE iwant_hook_events (
    hook     TEXT NOT NULL REFERENCES iwant_hooks ON DELETE CASCADE,
    id       TEXT NOT NULL,
    event    INTEGER REFERENCES iwant_events ON DELETE CASCADE,
    want_id  TEXT REFERENCES iwant_wants ON DELETE CASCADE,
    interest TEXT REFERENCES iwant_interests ON DELETE CASCADE,
    due_at   INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    PRIMARY KEY (hook, id)
) STRICT;
CREATE INDEX iwant_hook_events_due ON iwant_hook_events (hook, due_at);
CREATE INDEX iwant_hook_events_event ON iwant_hook_events (event) WHERE event IS NOT NULL;
CREATE INDEX iwant_hook_events_want ON iwant_hook_events (want_id) WHERE want_id IS NOT NULL;
CREATE INDEX iwant_hook_events_interest ON iwant_hook_events (interest) WHERE interest IS NOT NULL;
