-- Contracts that begin from a template count memory. Those that are agreed keep their terms.
UPDATE contract_templates SET terms = REPLACE(terms, '"prices":{"core_hour":', '"prices":{"count_memory":true,"core_hour":');

-- The renewal that pays for what a booking costs above an amount.
ALTER TABLE bookings ADD COLUMN renewal_id BIGINT REFERENCES contracts;
ALTER TABLE bookings ADD COLUMN renewal_above BIGINT NOT NULL DEFAULT 0;
