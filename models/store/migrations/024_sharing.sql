ALTER TABLE bookings ADD COLUMN sharing TEXT;

-- A co-owner is a person, and an attendee an address.
CREATE TABLE participants (
    booking_id BIGINT NOT NULL REFERENCES bookings,
    person_id  BIGINT REFERENCES people,
    address    TEXT NOT NULL
);
CREATE INDEX participants_booking ON participants (booking_id);
CREATE INDEX participants_person ON participants (person_id) WHERE person_id IS NOT NULL;
CREATE INDEX participants_address ON participants (address);
