-- The member who has been asked to take a booking over.
ALTER TABLE bookings ADD COLUMN offered_to_id BIGINT REFERENCES people;

-- Only its owner lets anyone into a session or a machine. Co-owners keep that right where nobody else has added any.
INSERT INTO companions (booking_id, person_id)
SELECT DISTINCT p.booking_id, p.person_id FROM participants p JOIN bookings b ON b.id = p.booking_id
WHERE p.person_id IS NOT NULL AND b.ended_at = 0 AND NOT EXISTS (
    SELECT 1 FROM events e WHERE e.booking_id = b.id AND e.what LIKE 'Added as co-owners: %' AND COALESCE(e.person_id, 0) <> b.owner_id)
ON CONFLICT DO NOTHING;
