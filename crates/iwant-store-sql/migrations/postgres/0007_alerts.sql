-- The watches whose matches are mailed. The rows of one recipient share their handle, pace_ms and
-- mailed_at, so that nothing of an address is left once its last Want is deleted.
CREATE TABLE iwant_alerts (
    watch      BIGINT PRIMARY KEY REFERENCES iwant_watches ON DELETE CASCADE,
    handle     TEXT COLLATE "C" NOT NULL,
    recipient  BYTEA NOT NULL,
    person     BYTEA NOT NULL,
    sealed     BYTEA NOT NULL,
    pace_ms    BIGINT NOT NULL,
    mailed_at  BIGINT NOT NULL,
    is_paused  BIGINT NOT NULL,
    -- No agent has its watch, which therefore goes when the alert does.
    owns_watch BIGINT NOT NULL,
    -- The last event that it has dealt with, and whether a check has added any since.
    through    BIGINT NOT NULL,
    has_news   BIGINT NOT NULL
);
CREATE INDEX iwant_alerts_handle ON iwant_alerts (handle);
CREATE INDEX iwant_alerts_recipient ON iwant_alerts (recipient);
CREATE INDEX iwant_alerts_person ON iwant_alerts (person);
CREATE INDEX iwant_alerts_due ON iwant_alerts ((mailed_at + pace_ms))
    WHERE has_news = 1 AND is_paused = 0;
