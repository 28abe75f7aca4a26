ALTER TABLE bookings ADD COLUMN claiming TEXT;
CREATE INDEX bookings_claiming ON bookings (ended_at) WHERE claiming IS NOT NULL;

CREATE TABLE claims (
    id         BIGSERIAL PRIMARY KEY,
    booking_id BIGINT NOT NULL REFERENCES bookings,
    site_id    BIGINT NOT NULL REFERENCES sites,
    serial     BIGINT NOT NULL,
    at         BIGINT NOT NULL,
    outcome    TEXT NOT NULL,
    cores      BIGINT NOT NULL,
    gained     BIGINT NOT NULL,
    wasted     BIGINT NOT NULL
);
CREATE INDEX claims_booking ON claims (booking_id);
CREATE INDEX claims_site ON claims (site_id, at);
