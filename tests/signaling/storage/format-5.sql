-- A database as format 5 wrote it, with every kind of event that it added. It must keep opening: never edit it.
BEGIN TRANSACTION;
CREATE TABLE deleting (since REAL NOT NULL);
INSERT INTO "deleting" VALUES(1798590728.0);
CREATE TABLE events (
        room TEXT NOT NULL,
        seq INTEGER NOT NULL,
        at REAL NOT NULL,
        kind TEXT NOT NULL,
        data TEXT NOT NULL,
        PRIMARY KEY (room, seq)
    ) WITHOUT ROWID;
INSERT INTO "events" VALUES('n1-home',1,1798226213.0,'Created','{"lang":"de","vocabulary":[],"home":true,"verbatim":true}');
INSERT INTO "events" VALUES('n1-home',2,1798226214.0,'PersonCame','{"greeted_by":[],"expired":null}');
INSERT INTO "events" VALUES('n1-home',3,1798226215.0,'AgentJoined','{"agent":"a","label":"Ada","session_hash":"h1","greets_on_return":false,"model":"","seat":0,"guest_by":null}');
INSERT INTO "events" VALUES('n1-home',4,1798226216.0,'Turn','{"text":"Hallo","to":"a","continues":false,"by":"voice","timing_ms":null,"named":[],"addressed_to":[],"answer":null,"voicebot_answer":null,"incomplete":true}');
INSERT INTO "events" VALUES('n1-home',5,1798226217.0,'Ended','{"detail":"hung_up","unread":[],"cut_off":[]}');
INSERT INTO "events" VALUES('n1-home',6000,1798232212.0,'Lost','{"cause":"it was in a broken part of the file"}');
INSERT INTO "events" VALUES('n1-home',6001,1798232213.0,'Turn','{"text":"Merk dir das.","to":null,"continues":false,"by":"voice","timing_ms":null,"named":[],"addressed_to":[],"answer":null,"voicebot_answer":null,"incomplete":false}');
INSERT INTO "events" VALUES('n1-home',6002,1798232214.0,'Ended','{"detail":"hung_up","unread":[6001],"cut_off":[]}');
CREATE TABLE images (
        room TEXT NOT NULL,
        name TEXT NOT NULL,
        content_type TEXT NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (room, name)
    );
CREATE TABLE notes (
        at_ms INTEGER PRIMARY KEY,
        session_id TEXT NOT NULL,
        text TEXT NOT NULL,
        to_copy INTEGER NOT NULL
    );
CREATE TABLE snapshots (room TEXT PRIMARY KEY, data BLOB NOT NULL);
INSERT INTO "snapshots" VALUES('n1-home',X'00000000000000000000000000000000000000000000000000000000000000000000000000000000');
CREATE INDEX lifetimes ON events (kind, room) WHERE kind IN ('Created', 'Ended');
CREATE INDEX notes_to_copy ON notes (at_ms) WHERE to_copy;
CREATE INDEX sessions ON events (CASE WHEN json_valid(data) THEN json_extract(data, '$.session_hash') END)
        WHERE kind = 'AgentJoined';
COMMIT;
PRAGMA user_version = 5;
