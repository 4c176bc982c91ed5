-- A database as format 1 wrote it, with every kind of event. It must keep opening: never edit it.
CREATE TABLE events (
    room TEXT NOT NULL, seq INTEGER NOT NULL, at REAL NOT NULL, kind TEXT NOT NULL, data TEXT NOT NULL,
    PRIMARY KEY (room, seq)
) WITHOUT ROWID;
CREATE INDEX lifetimes ON events (kind, room) WHERE kind IN ('Created', 'Ended');
INSERT INTO events VALUES
('n1-a', 1, 1.0, 'Created', '{"lang":"en","vocabulary":["Zod"],"home":false}'),
('n1-a', 2, 2.0, 'PersonCame', '{"greeted_by":[],"expired":{}}'),
('n1-a', 3, 3.0, 'AgentJoined', '{"agent":"a1","label":"Ada","session_hash":"h1","greets_on_return":false,"model":"m"}'),
('n1-a', 4, 4.0, 'SayQueued', '{"agent":"a1","text":"Hi there.","mode":"append","kind":"say","id":"s1"}'),
('n1-a', 5, 5.0, 'SayMoved', '{"say":4,"state":"speaking","spoken_chars":0,"agent":"a1","synthesis_ms":80}'),
('n1-a', 6, 6.0, 'Backchannelled', '{"text":"Mhm."}'),
('n1-a', 7, 7.0, 'Turn', '{"text":"Grüß dich.","to":"a1","continues":false,"by":"voice","timing_ms":{"pause":99,"recognition":250,"patience":0}}'),
('n1-a', 8, 8.0, 'SayMoved', '{"say":4,"state":"interrupted","spoken_chars":2,"agent":"a1","synthesis_ms":null}'),
('n1-a', 9, 9.0, 'Withdrawn', '{"agent":"a1","unspoken":["there."],"reason":"turn","turn":7,"new":null}'),
('n1-a', 10, 10.0, 'Delivered', '{"agent":"a1","through":6}'),
('n1-a', 11, 11.0, 'LanguageChanged', '{"lang":"de"}'),
('n1-a', 12, 12.0, 'AgentJoined', '{"agent":"a2","label":"Bob","session_hash":"h2","greets_on_return":false,"model":""}'),
('n1-a', 13, 13.0, 'AgentLeft', '{"agent":"a2"}'),
('n1-a', 14, 14.0, 'PersonWent', '{}'),
('n1-a', 15, 15.0, 'Ended', '{"detail":"abandoned"}'),
('n1-b', 1, 16.0, 'Created', '{"lang":"en","vocabulary":[],"home":false}');
PRAGMA user_version = 1;
