"""The database's format. Its version is the number of migrations that it has been through.

A released migration is never edited. To change the format, append one.
"""

MIGRATIONS = (
    """
    -- The files that were read, so that an unchanged one is not read again.
    CREATE TABLE files (
        path TEXT PRIMARY KEY,
        stamp TEXT NOT NULL,
        session_id TEXT NOT NULL
    ) WITHOUT ROWID;

    -- Facts: a session's distilled events, one row for each file that holds a part of it.
    CREATE TABLE facts (
        session_id TEXT NOT NULL,
        name TEXT NOT NULL,
        path TEXT NOT NULL,
        size INTEGER NOT NULL,
        content BLOB NOT NULL,
        PRIMARY KEY (session_id, name)
    );

    -- Findings: computed from the facts, and again whenever the detectors change.
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        project TEXT NOT NULL,
        ended REAL NOT NULL,
        day TEXT NOT NULL,
        in_project BLOB NOT NULL DEFAULT '{}',
        findings BLOB NOT NULL
    );
    CREATE INDEX sessions_by_project ON sessions (project, ended);
    CREATE INDEX sessions_by_day ON sessions (day);

    CREATE TABLE patterns (
        id TEXT PRIMARY KEY,
        project TEXT NOT NULL,
        content BLOB NOT NULL
    );
    CREATE INDEX patterns_by_project ON patterns (project);

    -- Decisions: what a person or Signals did. Never recomputed.
    CREATE TABLE decisions (
        kind TEXT NOT NULL,
        subject TEXT NOT NULL,
        project TEXT NOT NULL,
        time REAL NOT NULL,
        data TEXT NOT NULL,
        UNIQUE (kind, subject, time, data)
    );
    CREATE INDEX decisions_by_project ON decisions (project, kind);

    -- Work that a scan still owes, written with its cause so that a killed scan loses none.
    CREATE TABLE pending (
        kind TEXT NOT NULL,
        key TEXT NOT NULL,
        PRIMARY KEY (kind, key)
    ) WITHOUT ROWID;

    -- Anything that is only costly to work out again.
    CREATE TABLE cache (
        kind TEXT NOT NULL,
        key TEXT NOT NULL,
        project TEXT NOT NULL,
        content BLOB NOT NULL,
        PRIMARY KEY (kind, key)
    );
    CREATE INDEX cache_by_project ON cache (project, kind);
    """,
    """
    -- Facts are now written in the second form that `facts.py` reads. Old rows stay as they are.

    -- The remote that a session's transcript shows, which outlives its checkout.
    ALTER TABLE sessions ADD COLUMN remote TEXT NOT NULL DEFAULT '';
    DROP INDEX sessions_by_project;
    CREATE INDEX sessions_by_project ON sessions (project, ended, remote);

    -- A lesson's first delivery is found among all the others in the index alone.
    DROP INDEX decisions_by_project;
    CREATE INDEX decisions_by_project ON decisions (project, kind, subject, time);

    -- The project of each path. Every other table's `project` is such a path.
    CREATE TABLE checkouts (
        path TEXT PRIMARY KEY,
        project_id TEXT NOT NULL,
        folder TEXT NOT NULL
    ) WITHOUT ROWID;
    """,
)
