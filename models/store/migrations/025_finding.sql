-- Lists are read by state in order of start. The last columns let them be searched and sorted without reading the rows, which are wide.
CREATE INDEX bookings_owner_state ON bookings (owner_id, state, starts_at, id, ends_at, run_of, community_id, cost, name);
CREATE INDEX bookings_community_state ON bookings (community_id, state, starts_at, id, ends_at, run_of, owner_id, cost, name);
CREATE INDEX bookings_state ON bookings (state, starts_at, id, ends_at, run_of, owner_id, cost, name);

ALTER TABLE events ADD COLUMN community_id BIGINT;
CREATE INDEX events_community ON events (community_id, id) WHERE community_id IS NOT NULL;
