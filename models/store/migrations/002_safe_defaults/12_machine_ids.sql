-- The site's own ID for a machine, by which its absence is confirmed. A running machine gets it when it is next observed.
ALTER TABLE machines ADD COLUMN server_id TEXT NOT NULL DEFAULT '';
