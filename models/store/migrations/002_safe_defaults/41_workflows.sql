-- A booking that ended before something that it depends on. What follows it waits for that too.
ALTER TABLE bookings ADD COLUMN ended_out_of_turn BOOLEAN NOT NULL DEFAULT FALSE;
WITH RECURSIVE waiting (id) AS (
    SELECT booking_id FROM dependencies JOIN bookings earlier ON earlier.id = after_id WHERE earlier.ended_at = 0
    UNION
    SELECT booking_id FROM dependencies JOIN waiting ON waiting.id = after_id
)
UPDATE bookings SET ended_out_of_turn = TRUE WHERE ended_at > 0 AND id IN (SELECT id FROM waiting);
