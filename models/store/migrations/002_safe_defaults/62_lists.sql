-- The words of some consecutive rows of bookings or events, so that a search can pass over those that lack its own.
CREATE TABLE word_ranges (
    list     TEXT NOT NULL,
    first_id BIGINT NOT NULL,
    last_id  BIGINT NOT NULL,
    -- When the rows were made.
    earliest BIGINT NOT NULL,
    latest   BIGINT NOT NULL,
    -- It is null once one of the rows has changed, until they are read again.
    words    TEXT,
    PRIMARY KEY (list, last_id)
);
CREATE INDEX word_ranges_stale ON word_ranges (list) WHERE words IS NULL;

-- Only a query that repeats their condition uses these.
CREATE INDEX bookings_by_cost ON bookings (state, cost, id) WHERE run_of IS NULL;
CREATE INDEX bookings_by_name ON bookings (state, LOWER(name), id) WHERE run_of IS NULL;
CREATE INDEX bookings_as_booked ON bookings (state, id) WHERE run_of IS NULL;
CREATE INDEX bookings_long ON bookings (starts_at, ends_at) WHERE ends_at - starts_at > 604800;
