-- What the last pass over the queues foresaw. It is one row, since every pass changes most of it.
CREATE TABLE forecasts (
    id       BIGINT PRIMARY KEY CHECK (id = 1),
    at       BIGINT NOT NULL,
    last_end BIGINT,
    entries  TEXT
);
INSERT INTO forecasts VALUES (1, 0, NULL, NULL);
INSERT INTO steps (duty, due) VALUES ('queue', 0);
CREATE INDEX bookings_queued_runs ON bookings (ended_at) WHERE timing = 'queued' AND started_at > 0;
