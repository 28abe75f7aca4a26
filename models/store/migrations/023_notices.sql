CREATE TABLE notices (
    id        BIGSERIAL PRIMARY KEY,
    at        BIGINT NOT NULL,
    person_id BIGINT REFERENCES people,
    address   TEXT NOT NULL,
    kind      TEXT NOT NULL,
    subject   TEXT NOT NULL,
    text      TEXT NOT NULL,
    link      TEXT NOT NULL,
    starts_at BIGINT NOT NULL,
    ends_at   BIGINT NOT NULL,
    bookings  TEXT,
    shown     BOOLEAN NOT NULL,
    seen      BOOLEAN NOT NULL,
    unmailed  BOOLEAN NOT NULL
);
CREATE INDEX notices_person ON notices (person_id, id);
CREATE INDEX notices_unread ON notices (person_id) WHERE shown AND NOT seen;
CREATE INDEX notices_unmailed ON notices (id) WHERE unmailed;

CREATE TABLE notice_choices (
    person_id BIGINT NOT NULL REFERENCES people,
    kind      TEXT NOT NULL,
    portal    BOOLEAN NOT NULL,
    mail      BOOLEAN NOT NULL,
    PRIMARY KEY (person_id, kind)
);
