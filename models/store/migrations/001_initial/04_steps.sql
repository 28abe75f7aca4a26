CREATE TABLE steps (
    id           BIGSERIAL PRIMARY KEY,
    booking_id   BIGINT UNIQUE REFERENCES bookings,
    duty         TEXT NOT NULL DEFAULT '',
    site_id      BIGINT REFERENCES sites,
    due          BIGINT NOT NULL,
    serial       BIGINT NOT NULL DEFAULT 0,
    worker       TEXT NOT NULL DEFAULT '',
    failures     BIGINT NOT NULL DEFAULT 0,
    error        TEXT NOT NULL DEFAULT '',
    lease        TEXT NOT NULL DEFAULT '',
    leased_until BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX steps_due ON steps (due);
CREATE INDEX steps_failing ON steps (id) WHERE failures > 0;
CREATE UNIQUE INDEX steps_duty ON steps (duty) WHERE duty <> '' AND site_id IS NULL;
CREATE UNIQUE INDEX steps_site_duty ON steps (site_id, duty) WHERE site_id IS NOT NULL;
INSERT INTO steps (duty, due) VALUES ('replace', 0), ('tidy', 0), ('hand-over', 0), ('licences', 0), ('queue', 0), ('notices', 0), ('reminders', 0), ('mail', 0);

CREATE TABLE processes (
    booking_id BIGINT NOT NULL REFERENCES bookings,
    part       BIGINT NOT NULL,
    rank       BIGINT NOT NULL,
    host       TEXT NOT NULL,
    attempt    BIGINT NOT NULL,
    job        TEXT NOT NULL,
    job_state  TEXT NOT NULL,
    waiting    BOOLEAN NOT NULL,
    running    BOOLEAN NOT NULL,
    trouble    TEXT NOT NULL,
    progress   TEXT NOT NULL,
    exit_code  BIGINT,
    output     TEXT NOT NULL,
    PRIMARY KEY (booking_id, part, rank)
);

CREATE TABLE machines (
    booking_id BIGINT NOT NULL REFERENCES bookings,
    part       BIGINT NOT NULL,
    rank       BIGINT NOT NULL,
    name       TEXT NOT NULL,
    host       TEXT NOT NULL,
    state      TEXT NOT NULL,
    trouble    TEXT NOT NULL,
    address    TEXT NOT NULL,
    port       BIGINT NOT NULL,
    console    TEXT NOT NULL,
    PRIMARY KEY (booking_id, part, rank)
);
