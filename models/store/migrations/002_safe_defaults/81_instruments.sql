-- Who may use an instrument that needs training. Without an end, until is the greatest time.
CREATE TABLE trainings (
    pool_id     BIGINT NOT NULL REFERENCES pools (id) ON DELETE CASCADE,
    person_id   BIGINT NOT NULL REFERENCES people (id),
    until       BIGINT NOT NULL,
    recorded_by TEXT NOT NULL,
    recorded_at BIGINT NOT NULL,
    PRIMARY KEY (pool_id, person_id)
);
CREATE INDEX trainings_person ON trainings (person_id);

ALTER TABLE bookings ADD COLUMN check_in TEXT;
ALTER TABLE bookings ADD COLUMN answers TEXT;

-- The sites at which a booking held something before it was called off, whose operators may still read it.
ALTER TABLE bookings ADD COLUMN former_sites TEXT;
ALTER TABLE events ADD COLUMN site_id BIGINT;

-- A site's bills.
CREATE INDEX ledger_entries_borne ON ledger_entries (month, borne_by) WHERE month > 0;

-- What the federation calls its credits.
ALTER TABLE calendar ADD COLUMN unit TEXT NOT NULL DEFAULT '';
