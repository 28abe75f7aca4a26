-- A booking whose owner was told that it may move later in its window. Earlier bookings were promised that they would not.
ALTER TABLE bookings ADD COLUMN may_move_later BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE waits ADD COLUMN may_move_later BOOLEAN NOT NULL DEFAULT FALSE;

CREATE INDEX bookings_postponable ON bookings (starts_at) WHERE may_move_later AND state = 'confirmed' AND timing = 'flexible';
