-- The contracts that a contract renews, the latest first. It keeps their Slurm accounts and QOS.
ALTER TABLE contracts ADD COLUMN earlier_names TEXT;

WITH RECURSIVE chain (id, renewal_id, name, earlier) AS (
    SELECT id, renewal_id, name, CAST('' AS TEXT) FROM contracts oldest
    WHERE NOT EXISTS (SELECT 1 FROM contracts c WHERE c.renewal_id = oldest.id)
    UNION ALL
    SELECT c.id, c.renewal_id, c.name, ',"' || chain.name || '"' || chain.earlier
    FROM chain JOIN contracts c ON c.id = chain.renewal_id
)
UPDATE contracts SET earlier_names = '[' || SUBSTR(chain.earlier, 2) || ']' FROM chain WHERE chain.id = contracts.id AND chain.earlier <> '';
