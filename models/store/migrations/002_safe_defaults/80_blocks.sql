-- A block has a share for each member, and a seat is a booking inside one.
ALTER TABLE bookings ADD COLUMN each_member TEXT;
ALTER TABLE bookings ADD COLUMN own_jobs BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE bookings ADD COLUMN inside_id BIGINT;
CREATE INDEX bookings_blocks ON bookings (community_id, ends_at) WHERE each_member IS NOT NULL;
CREATE INDEX bookings_seats ON bookings (inside_id, owner_id) WHERE inside_id IS NOT NULL;

-- A seat's holds take their room from its block's.
ALTER TABLE holds ADD COLUMN block_id BIGINT;
CREATE INDEX holds_block ON holds (block_id, ends_at) WHERE block_id IS NOT NULL;

-- The logins that a block's reservation admits, where that is only those with a seat.
ALTER TABLE reservations ADD COLUMN admitted TEXT;
