"""The journal's tables. A released migration never changes: add another."""

APPLICATION_ID = 0x48494A4C

MIGRATIONS = (
    """
    CREATE TABLE turns (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        revision INTEGER NOT NULL,
        at REAL NOT NULL,
        host TEXT NOT NULL,
        session TEXT NOT NULL,
        conversation TEXT NOT NULL,
        workspace TEXT,
        outcomes TEXT NOT NULL,
        origin TEXT UNIQUE,
        record TEXT NOT NULL
    );
    CREATE INDEX turns_by_time ON turns (at, id, workspace, host, session, outcomes);
    CREATE INDEX turns_by_revision ON turns (revision);
    CREATE INDEX turns_by_conversation ON turns (conversation, at);

    CREATE TABLE told (
        turn INTEGER NOT NULL,
        conclusion TEXT NOT NULL,
        server TEXT,
        workspace TEXT,
        at REAL NOT NULL,
        PRIMARY KEY (turn, conclusion)
    ) WITHOUT ROWID;
    CREATE INDEX told_by_conclusion ON told (server, workspace, conclusion, at);

    CREATE TABLE changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        server TEXT NOT NULL,
        workspace TEXT NOT NULL,
        actor TEXT NOT NULL,
        action TEXT NOT NULL,
        status TEXT NOT NULL,
        created_at TEXT NOT NULL,
        undoes INTEGER,
        note TEXT NOT NULL DEFAULT '',
        newest TEXT
    );
    CREATE TABLE steps (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        change INTEGER NOT NULL,
        stage TEXT NOT NULL,
        old_id TEXT,
        new_id TEXT,
        restores TEXT,
        twin TEXT,
        purged INTEGER NOT NULL DEFAULT 0,
        sequence INTEGER,
        record TEXT NOT NULL
    );
    CREATE INDEX steps_by_change ON steps (change, stage);
    CREATE INDEX steps_by_sequence ON steps (sequence) WHERE sequence NOT NULL;
    CREATE INDEX steps_by_old_id ON steps (old_id) WHERE old_id NOT NULL;
    CREATE INDEX steps_by_restored_id ON steps (restores) WHERE restores NOT NULL;

    CREATE TABLE removed (
        server TEXT NOT NULL,
        workspace TEXT NOT NULL,
        digest TEXT NOT NULL,
        observer TEXT NOT NULL,
        observed TEXT NOT NULL,
        kind TEXT NOT NULL,
        id TEXT,
        change INTEGER NOT NULL,
        newest TEXT,
        PRIMARY KEY (server, workspace, digest, observer, observed, kind)
    ) WITHOUT ROWID;

    CREATE TABLE outbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        key TEXT NOT NULL UNIQUE,
        server TEXT NOT NULL,
        workspace TEXT NOT NULL,
        session TEXT NOT NULL,
        conversation TEXT NOT NULL,
        due REAL NOT NULL,
        tries INTEGER NOT NULL DEFAULT 0,
        not_before REAL NOT NULL DEFAULT 0,
        doubt_until REAL,
        set_aside INTEGER NOT NULL DEFAULT 0,
        error TEXT NOT NULL DEFAULT '',
        record TEXT NOT NULL
    );
    CREATE INDEX outbox_by_lane ON outbox (server, workspace, session, set_aside, id);
    CREATE TABLE sent (key TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;

    CREATE TABLE notes (
        id INTEGER PRIMARY KEY,
        topic TEXT NOT NULL,
        key TEXT NOT NULL,
        at REAL NOT NULL,
        record TEXT NOT NULL,
        UNIQUE (topic, key)
    );
    """,
)
