-- The part of a booking's cost that is a fee for giving up its time.
ALTER TABLE bookings ADD COLUMN fee BIGINT NOT NULL DEFAULT 0;
UPDATE bookings SET fee = cost WHERE state = 'cancelled' AND cost > 0;

ALTER TABLE bookings ADD COLUMN for_now BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE bookings SET for_now = TRUE WHERE ended_at = 0 AND (eager OR timing = 'urgent');

-- What each member has used, as a running sum beside ledger_totals.
CREATE TABLE member_totals (
    contract_id BIGINT NOT NULL REFERENCES contracts,
    month       BIGINT NOT NULL,
    person_id   BIGINT NOT NULL REFERENCES people,
    used        BIGINT NOT NULL,
    PRIMARY KEY (contract_id, month, person_id)
);
INSERT INTO member_totals
SELECT e.contract_id, e.month, b.owner_id, SUM(e.used)
FROM ledger_entries e JOIN bookings b ON b.id = e.booking_id
WHERE e.month > 0 GROUP BY e.contract_id, e.month, b.owner_id;
