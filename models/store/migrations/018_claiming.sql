ALTER TABLE bookings ADD COLUMN claiming TEXT;
CREATE INDEX bookings_claiming ON bookings (ended_at) WHERE claiming IS NOT NULL;
