-- How the forecasts of images have fared at each site.
CREATE TABLE guesses (
    site_id BIGINT PRIMARY KEY REFERENCES sites ON DELETE CASCADE,
    sent    BIGINT NOT NULL,
    hits    BIGINT NOT NULL,
    moved   BIGINT NOT NULL,
    used    BIGINT NOT NULL
);
