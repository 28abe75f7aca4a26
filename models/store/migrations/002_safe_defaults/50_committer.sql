-- Counts the changes to what a decision reads beside the calendar, so that a process can keep that in memory.
ALTER TABLE calendar ADD COLUMN terms BIGINT NOT NULL DEFAULT 0;

-- Bookings and holds are numbered under the lock, so that storing one needs no answer from the database.
ALTER TABLE calendar ADD COLUMN last_booking BIGINT NOT NULL DEFAULT 0;
ALTER TABLE calendar ADD COLUMN last_hold BIGINT NOT NULL DEFAULT 0;
-- They go on from the sequences, which are ahead of the rows where a restore has skipped IDs.
UPDATE calendar SET
    last_booking = COALESCE((SELECT last_value FROM bookings_id_seq WHERE is_called), 0),
    last_hold = COALESCE((SELECT last_value FROM holds_id_seq WHERE is_called), 0);

ALTER TABLE changes ADD COLUMN posted TEXT;

-- Whether any booking depends on this one.
ALTER TABLE bookings ADD COLUMN followed BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE bookings SET followed = TRUE WHERE id IN (SELECT after_id FROM dependencies);
