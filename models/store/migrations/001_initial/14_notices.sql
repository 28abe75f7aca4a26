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

CREATE TABLE reminders (
    key   TEXT PRIMARY KEY,
    until BIGINT NOT NULL
);

CREATE TABLE mails (
    id          BIGSERIAL PRIMARY KEY,
    at          BIGINT NOT NULL,
    key         TEXT NOT NULL,
    person_id   BIGINT REFERENCES people,
    address     TEXT NOT NULL,
    subject     TEXT NOT NULL,
    body        TEXT NOT NULL,
    invitations TEXT,
    decline_url TEXT NOT NULL,
    due         BIGINT NOT NULL,
    failures    BIGINT NOT NULL,
    error       TEXT NOT NULL,
    sent_at     BIGINT NOT NULL
);
CREATE INDEX mails_unsent ON mails (id) WHERE sent_at = 0;

CREATE TABLE guests (
    address  TEXT PRIMARY KEY,
    secret   TEXT NOT NULL UNIQUE,
    declined BOOLEAN NOT NULL
);

-- A co-owner is a person, and an attendee an address.
CREATE TABLE participants (
    booking_id BIGINT NOT NULL REFERENCES bookings,
    person_id  BIGINT REFERENCES people,
    address    TEXT NOT NULL
);
CREATE INDEX participants_booking ON participants (booking_id);
CREATE INDEX participants_person ON participants (person_id) WHERE person_id IS NOT NULL;
CREATE INDEX participants_address ON participants (address);
