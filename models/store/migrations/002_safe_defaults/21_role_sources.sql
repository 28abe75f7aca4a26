ALTER TABLE people ADD COLUMN suspended BOOLEAN NOT NULL DEFAULT FALSE;

-- What a grant rests on: the address in the federation file, or the groups of the rules that matched, one to a line.
ALTER TABLE grants ADD COLUMN basis TEXT NOT NULL DEFAULT '';
UPDATE grants SET basis = (SELECT email FROM people WHERE people.id = grants.person_id) WHERE source = 'file';

ALTER TABLE grants ADD COLUMN lapses_at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX grants_lapsing ON grants (lapses_at) WHERE lapses_at <> 0;

DELETE FROM grants WHERE source = 'claim' AND NOT EXISTS (SELECT 1 FROM group_rules rule WHERE rule.role = grants.role
    AND rule.community_id IS NOT DISTINCT FROM grants.community_id AND rule.site_id IS NOT DISTINCT FROM grants.site_id);

-- A role from a group lapses 30 days after the last sign-in, but not within the 7 days of notice after the log's last line.
UPDATE grants SET lapses_at = (SELECT COALESCE(MAX(at), 0) + 7 * 86400 FROM events) WHERE source = 'claim';
UPDATE grants SET lapses_at = latest.lapses_at
FROM (SELECT person_id, MAX(at) + 30 * 86400 AS lapses_at FROM events WHERE what = 'Signed in' GROUP BY person_id) AS latest
WHERE grants.source = 'claim' AND grants.person_id = latest.person_id AND latest.lapses_at > grants.lapses_at;
