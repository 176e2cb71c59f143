"""The store's tables. Add a migration at the end; never change one that has been released."""

APPLICATION_ID = 0x48495354

# `n` is the order of arrival, and a row's id in its word index. `at` is a stamp without its Z, which makes times with
# and without microseconds sort as text.
MIGRATIONS = (
    """
    CREATE TABLE workspaces (id TEXT NOT NULL UNIQUE);
    CREATE TABLE peers (workspace TEXT NOT NULL, id TEXT NOT NULL, metadata TEXT, n INTEGER PRIMARY KEY,
        UNIQUE (workspace, id));
    CREATE TABLE sessions (workspace TEXT NOT NULL, id TEXT NOT NULL, metadata TEXT, n INTEGER PRIMARY KEY,
        UNIQUE (workspace, id));
    CREATE TABLE members (
        workspace TEXT NOT NULL, session TEXT NOT NULL, peer TEXT NOT NULL, first_message INTEGER,
        n INTEGER PRIMARY KEY, UNIQUE (workspace, session, peer)
    );
    CREATE INDEX members_by_peer ON members (workspace, peer, session, first_message);
    CREATE TABLE cards (
        workspace TEXT NOT NULL, observer TEXT NOT NULL, observed TEXT NOT NULL, lines TEXT NOT NULL,
        PRIMARY KEY (workspace, observer, observed)
    );

    CREATE TABLE messages (
        n INTEGER PRIMARY KEY, workspace TEXT NOT NULL, id TEXT NOT NULL, session TEXT NOT NULL, peer TEXT NOT NULL,
        content TEXT NOT NULL, at TEXT NOT NULL, metadata TEXT, key TEXT, UNIQUE (workspace, id)
    );
    CREATE INDEX messages_by_session ON messages (workspace, session);
    CREATE INDEX messages_by_key ON messages (workspace, session, key) WHERE key IS NOT NULL;
    CREATE VIRTUAL TABLE messages_words USING fts5 (
        own, previous, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
    );

    CREATE TABLE conclusions (
        n INTEGER PRIMARY KEY, workspace TEXT NOT NULL, id TEXT NOT NULL, observer TEXT NOT NULL,
        observed TEXT NOT NULL, content TEXT NOT NULL, level TEXT NOT NULL, session TEXT, at TEXT NOT NULL,
        UNIQUE (workspace, id)
    );
    CREATE INDEX conclusions_by_time ON conclusions (workspace, at);
    CREATE INDEX conclusions_by_peer ON conclusions (workspace, observed, at);
    CREATE INDEX conclusions_by_scope ON conclusions (workspace, observed, observer, at);
    CREATE VIRTUAL TABLE conclusions_words USING fts5 (
        own, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
    );
    """,
)
