-- Whether maintenance closes its nodes at their cluster too. What was planned before stays on the calendar alone.
ALTER TABLE maintenances ADD COLUMN closes_cluster BOOLEAN NOT NULL DEFAULT FALSE;

-- What the cluster was last seen to have for each such maintenance.
ALTER TABLE clusters ADD COLUMN closures TEXT;

-- Whether a reservation starts after its booking, since a closure covers the time before.
ALTER TABLE reservations ADD COLUMN put_off BOOLEAN NOT NULL DEFAULT FALSE;
