CREATE TABLE series (
    id        BIGSERIAL PRIMARY KEY,
    rule      TEXT NOT NULL,
    time_zone TEXT NOT NULL
);
ALTER TABLE bookings ADD COLUMN series_id BIGINT REFERENCES series;
CREATE INDEX bookings_series ON bookings (series_id) WHERE series_id IS NOT NULL;
