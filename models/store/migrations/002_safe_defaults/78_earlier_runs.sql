CREATE INDEX bookings_run_of ON bookings (run_of) WHERE run_of IS NOT NULL;
