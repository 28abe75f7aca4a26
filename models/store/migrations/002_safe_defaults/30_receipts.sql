CREATE TABLE receipts (
    digest TEXT PRIMARY KEY,
    at     BIGINT NOT NULL,
    answer TEXT NOT NULL
);
