-- A database as format 4 wrote it, with every kind of event that it added. It must keep opening: never edit it.
BEGIN TRANSACTION;
CREATE TABLE deleting (since REAL NOT NULL);
INSERT INTO "deleting" VALUES(1798226212.0);
CREATE TABLE events (
        room TEXT NOT NULL,
        seq INTEGER NOT NULL,
        at REAL NOT NULL,
        kind TEXT NOT NULL,
        data TEXT NOT NULL,
        PRIMARY KEY (room, seq)
    ) WITHOUT ROWID;
INSERT INTO "events" VALUES('n1-a',1,1.7982262125081658363e+09,'Created','{"lang":"en","vocabulary":[],"home":false,"verbatim":true}');
INSERT INTO "events" VALUES('n1-a',2,1.79822621251184034353e+09,'PersonCame','{"greeted_by":[],"expired":{}}');
INSERT INTO "events" VALUES('n1-a',3,1.7982262125129477978e+09,'Ended','{"detail":"time_limit"}');
INSERT INTO "events" VALUES('n1-home',1,1.7982262121860587597e+09,'Created','{"lang":"en","vocabulary":[],"home":true,"verbatim":true}');
INSERT INTO "events" VALUES('n1-home',2,1.79822621218736171727e+09,'LanguageChanged','{"lang":"de"}');
INSERT INTO "events" VALUES('n1-home',22,1.79822621232562494279e+09,'Forgot','{"through":21}');
INSERT INTO "events" VALUES('n1-home',23,1.79822621234669685359e+09,'PersonCame','{"greeted_by":[],"expired":{}}');
INSERT INTO "events" VALUES('n1-home',24,1.79822621234674262999e+09,'ConversationMoved','{"to":"started","reason":""}');
INSERT INTO "events" VALUES('n1-home',25,1.7982262123488852978e+09,'Steered','{"client":"0123456789abcdef"}');
INSERT INTO "events" VALUES('n1-home',26,1.79822621235512042046e+09,'AgentJoined','{"agent":"fb2c3593","label":"Ada","session_hash":"a8eb43415f614024c3e36e32378605407a695e3030470157bf190569f1cfb58a","greets_on_return":false,"model":"","seat":0,"guest_by":"27b8b63d1db6"}');
INSERT INTO "events" VALUES('n1-home',27,1.79822621236718869206e+09,'PermissionAsked','{"agent":"fb2c3593","tool":"Bash","folder":"/src"}');
INSERT INTO "events" VALUES('n1-home',28,1.79822621236724829673e+09,'SayQueued','{"agent":"voicebot","text":"Freigabe nötig. Bitte sieh auf den Bildschirm.","mode":"append","kind":"permission","id":null,"decision":null}');
INSERT INTO "events" VALUES('n1-home',29,1.79822621237609887121e+09,'PermissionClosed','{"request":27,"outcome":"allowed","by":"typed","text":"Erlauben"}');
INSERT INTO "events" VALUES('n1-home',30,1.79822621237624692917e+09,'SayMoved','{"say":28,"state":"dropped","spoken_chars":0,"agent":null,"synthesis_ms":null,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-home',31,1.79822621237827610972e+09,'SayQueued','{"agent":"voicebot","text":"Achtung.","mode":"urgent","kind":"warning","id":null,"decision":null}');
INSERT INTO "events" VALUES('n1-home',32,1.79822621237932896609e+09,'SayMoved','{"say":31,"state":"speaking","spoken_chars":0,"agent":null,"synthesis_ms":1,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-home',33,1.7982262123852727413e+09,'SayMoved','{"say":31,"state":"spoken","spoken_chars":8,"agent":null,"synthesis_ms":null,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-home',34,1.79822621238534283635e+09,'Overheard','{"agent":"voicebot","label":"","model":"","text":"Achtung.","addressed":null,"wakes":[],"again":false}');
INSERT INTO "events" VALUES('n1-home',35,1.79822621239667582507e+09,'SayQueued','{"agent":"voicebot","text":"Achtung.","mode":"urgent","kind":"apology","id":null,"decision":null}');
INSERT INTO "events" VALUES('n1-home',36,1.79822621240594720842e+09,'SayMoved','{"say":35,"state":"speaking","spoken_chars":0,"agent":null,"synthesis_ms":1,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-home',37,1.79822621240765929224e+09,'SayMoved','{"say":35,"state":"spoken","spoken_chars":8,"agent":null,"synthesis_ms":null,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-home',38,1.79822621240770602222e+09,'Overheard','{"agent":"voicebot","label":"","model":"","text":"Achtung.","addressed":null,"wakes":[],"again":false}');
INSERT INTO "events" VALUES('n1-home',39,1.79822621242789793018e+09,'SayQueued','{"agent":"voicebot","text":"Achtung.","mode":"urgent","kind":"time_up","id":null,"decision":null}');
INSERT INTO "events" VALUES('n1-home',40,1.79822621243390154835e+09,'SayMoved','{"say":39,"state":"speaking","spoken_chars":0,"agent":null,"synthesis_ms":6,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-home',41,1.7982262124356408119e+09,'SayMoved','{"say":39,"state":"spoken","spoken_chars":8,"agent":null,"synthesis_ms":null,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-home',42,1.79822621243568515772e+09,'Overheard','{"agent":"voicebot","label":"","model":"","text":"Achtung.","addressed":null,"wakes":[],"again":false}');
INSERT INTO "events" VALUES('n1-home',43,1.79822621246319341663e+09,'SayQueued','{"agent":"fb2c3593","text":"Eins zwei. Drei vier fünf sechs.","mode":"append","kind":"say","id":null,"decision":null}');
INSERT INTO "events" VALUES('n1-home',44,1.79822621247557973864e+09,'SayMoved','{"say":43,"state":"speaking","spoken_chars":0,"agent":"fb2c3593","synthesis_ms":10,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-home',45,1.79822621248377847663e+09,'SayMoved','{"say":43,"state":"speaking","spoken_chars":10,"agent":null,"synthesis_ms":null,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-home',46,1.79822621249539756774e+09,'SayQueued','{"agent":"fb2c3593","text":"Später.","mode":"append","kind":"say","id":"s1","decision":null}');
INSERT INTO "events" VALUES('n1-home',47,1.79822621255743122104e+09,'Restarted','{}');
INSERT INTO "events" VALUES('n1-home',48,1.79822621255745363237e+09,'PersonWent','{}');
INSERT INTO "events" VALUES('n1-home',49,1.79822621255779719348e+09,'SayMoved','{"say":43,"state":"interrupted","spoken_chars":10,"agent":"fb2c3593","synthesis_ms":null,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-home',50,1.7982262125578296185e+09,'Withdrawn','{"agent":"fb2c3593","unspoken":["Drei vier fünf sechs."],"reason":"expired","turn":null,"new":null}');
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
CREATE INDEX lifetimes ON events (kind, room) WHERE kind IN ('Created', 'Ended');
CREATE INDEX notes_to_copy ON notes (at_ms) WHERE to_copy;
COMMIT;
PRAGMA user_version = 4;
