-- The API lists a community's bookings in the order in which they were made.
CREATE INDEX bookings_community_order ON bookings (community_id, id);
