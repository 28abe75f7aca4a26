-- A list of co-owners and attendees is stored once, however many bookings have it.
ALTER TABLE bookings ADD COLUMN participant_list TEXT NOT NULL DEFAULT '';

-- Each list that exists is named after the first booking that has it.
CREATE TABLE first_with_list AS
SELECT booking_id, MIN(booking_id) OVER (PARTITION BY names) AS first_id FROM (
    SELECT booking_id, string_agg(COALESCE(CAST(person_id AS TEXT), address), ' ' ORDER BY person_id, address) AS names
    FROM participants GROUP BY booking_id) AS lists;
UPDATE bookings SET participant_list = CAST(first_id AS TEXT) FROM first_with_list WHERE booking_id = bookings.id;

CREATE TABLE listed (
    list      TEXT NOT NULL,
    person_id BIGINT REFERENCES people,
    address   TEXT NOT NULL
);
INSERT INTO listed SELECT DISTINCT CAST(booking_id AS TEXT), person_id, address FROM participants
WHERE booking_id IN (SELECT first_id FROM first_with_list);
DROP TABLE first_with_list;
DROP TABLE participants;
ALTER TABLE listed RENAME TO participants;

CREATE INDEX participants_list ON participants (list);
CREATE INDEX participants_person ON participants (person_id) WHERE person_id IS NOT NULL;
CREATE INDEX participants_address ON participants (address);
CREATE INDEX bookings_participants ON bookings (participant_list) WHERE participant_list <> '';

-- A mail is made from one reader's notices.
CREATE INDEX notices_unmailed_reader ON notices (address, person_id) WHERE unmailed;
