-- A statement's line keeps the names that its booking and that booking's owner had when it was written.
ALTER TABLE ledger_entries ADD COLUMN booking_name TEXT NOT NULL DEFAULT '';
ALTER TABLE ledger_entries ADD COLUMN owner_name TEXT NOT NULL DEFAULT '';

UPDATE ledger_entries SET booking_name = b.name, owner_name = COALESCE(NULLIF(p.name, ''), NULLIF(p.email, ''), p.subject, '')
FROM bookings b JOIN people p ON p.id = b.owner_id
WHERE b.id = ledger_entries.booking_id AND ledger_entries.month > 0;
