-- The end that preemptible work had before it was cut short.
ALTER TABLE bookings ADD COLUMN wanted_until BIGINT NOT NULL DEFAULT 0;
CREATE INDEX bookings_cut_short ON bookings (id) WHERE wanted_until > 0 AND state = 'active';
