CREATE TABLE decisions (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    time TEXT NOT NULL,
    source TEXT NOT NULL,
    method TEXT NOT NULL,
    policy TEXT,
    digest TEXT,
    claim TEXT,
    verdict TEXT NOT NULL,
    facts TEXT NOT NULL,
    request TEXT NOT NULL,
    result TEXT NOT NULL,
    redacted TEXT NOT NULL
);
CREATE INDEX decisions_by_time ON decisions (time)
