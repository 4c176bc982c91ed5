-- A database as format 3 wrote it, with every kind of event that it added. It must keep opening: never edit it.
BEGIN TRANSACTION;
CREATE TABLE events (
        room TEXT NOT NULL,
        seq INTEGER NOT NULL,
        at REAL NOT NULL,
        kind TEXT NOT NULL,
        data TEXT NOT NULL,
        PRIMARY KEY (room, seq)
    ) WITHOUT ROWID;
INSERT INTO "events" VALUES('n1-a',1,1.79821262087074780467e+09,'Created','{"lang":"en","vocabulary":[],"home":false,"verbatim":false}');
INSERT INTO "events" VALUES('n1-a',2,1.79821262087278509137e+09,'PersonCame','{"greeted_by":[],"expired":{}}');
INSERT INTO "events" VALUES('n1-a',3,1.79821262087417173391e+09,'Steered','{}');
INSERT INTO "events" VALUES('n1-a',4,1.79821262087420749662e+09,'ConversationMoved','{"to":"started","reason":""}');
INSERT INTO "events" VALUES('n1-a',5,1.79821262087422370913e+09,'VoicebotTook','{"active":true,"cleared":false}');
INSERT INTO "events" VALUES('n1-a',6,1.79821262087425303463e+09,'Briefed','{"blocks":{"context":"It is red."}}');
INSERT INTO "events" VALUES('n1-a',7,1.7982126208766629696e+09,'Turn','{"text":"Which colour?","to":null,"continues":false,"by":"voice","timing_ms":{"pause":100,"recognition":200,"patience":0},"named":[],"addressed_to":[],"answer":null,"voicebot_answer":null}');
INSERT INTO "events" VALUES('n1-a',8,1.79821262087669658663e+09,'Remembered','{"role":"user","text":"Which colour?","continues":false,"origin":"said","source":""}');
INSERT INTO "events" VALUES('n1-a',9,1.79821262087690806391e+09,'SayQueued','{"agent":"voicebot","text":"Aa bb cc.","mode":"append","kind":"reply","id":null,"decision":null}');
INSERT INTO "events" VALUES('n1-a',10,1.79821262088738465304e+09,'SayMoved','{"say":9,"state":"speaking","spoken_chars":0,"agent":null,"synthesis_ms":8,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-a',11,1.79821262088752889638e+09,'SayQueued','{"agent":"voicebot","text":"Dd ee.","mode":"append","kind":"reply","id":null,"decision":null}');
INSERT INTO "events" VALUES('n1-a',12,1.79821262089191770557e+09,'SayMoved','{"say":9,"state":"spoken","spoken_chars":9,"agent":null,"synthesis_ms":null,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-a',13,1.79821262089197540278e+09,'Overheard','{"agent":"voicebot","label":"","model":"","text":"Aa bb cc.","addressed":null,"wakes":[],"again":false}');
INSERT INTO "events" VALUES('n1-a',14,1.79821262089237046246e+09,'SayMoved','{"say":11,"state":"speaking","spoken_chars":0,"agent":null,"synthesis_ms":1,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-a',15,1.79821262089509296411e+09,'SayMoved','{"say":11,"state":"spoken","spoken_chars":6,"agent":null,"synthesis_ms":null,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-a',16,1.79821262089511728289e+09,'Overheard','{"agent":"voicebot","label":"","model":"","text":"Dd ee.","addressed":null,"wakes":[],"again":false}');
INSERT INTO "events" VALUES('n1-a',17,1.79821262089518857005e+09,'Remembered','{"role":"assistant","text":"Aa bb cc. Dd ee.","continues":false,"origin":"said","source":""}');
INSERT INTO "events" VALUES('n1-a',18,1.7982126209024837017e+09,'Remembered','{"role":"system","text":"Ping.","continues":false,"origin":"injected","source":"ci"}');
INSERT INTO "events" VALUES('n1-a',19,1.79821262090379023557e+09,'StageMounted','{"path":"/srv/stage/index.html"}');
INSERT INTO "events" VALUES('n1-a',20,1.79821262090381455422e+09,'StageSent','{"kind":"message","payload":{"a":[1,null]}}');
INSERT INTO "events" VALUES('n1-a',21,1.79821262090382695195e+09,'Troubled','{"part":"browser.audio","message":"No device."}');
INSERT INTO "events" VALUES('n1-a',22,1.7982126209057950973e+09,'AgentJoined','{"agent":"93d760f3","label":"Ada","session_hash":"9376d1c5de370905e6c7bef0cebe0a6b17e2f23c9f6f0ad3f68092175fb2802e","greets_on_return":false,"model":"","seat":0}');
INSERT INTO "events" VALUES('n1-a',23,1.79821262090584349634e+09,'VoicebotTook','{"active":false,"cleared":false}');
INSERT INTO "events" VALUES('n1-a',24,1.7982126209083497524e+09,'AgentJoined','{"agent":"bff64583","label":"Bob","session_hash":"b463838971ec46a67f01b6576d420bf2530130eda11bc0b0ce6f4ed242f0498e","greets_on_return":false,"model":"","seat":1}');
INSERT INTO "events" VALUES('n1-a',25,1.79821262091044259076e+09,'Delivered','{"agent":"93d760f3","through":0}');
INSERT INTO "events" VALUES('n1-a',26,1.79821262091192603108e+09,'Delivered','{"agent":"93d760f3","through":25}');
INSERT INTO "events" VALUES('n1-a',27,1.79821262091415166851e+09,'SayQueued','{"agent":"93d760f3","text":"It is done.","mode":"append","kind":"say","id":null,"decision":null}');
INSERT INTO "events" VALUES('n1-a',28,1798212620.91641,'Reworded','{"say":27,"text":"Well, it is done."}');
INSERT INTO "events" VALUES('n1-a',29,1.79821262091939496996e+09,'SayMoved','{"say":27,"state":"speaking","spoken_chars":0,"agent":"93d760f3","synthesis_ms":1,"reworded_chars":0}');
INSERT INTO "events" VALUES('n1-a',30,1.79821262092797493938e+09,'SayMoved','{"say":27,"state":"spoken","spoken_chars":11,"agent":"93d760f3","synthesis_ms":null,"reworded_chars":17}');
INSERT INTO "events" VALUES('n1-a',31,1.79821262092858600613e+09,'Overheard','{"agent":"93d760f3","label":"Ada","model":"","text":"Well, it is done.","addressed":{},"wakes":[],"again":false}');
INSERT INTO "events" VALUES('n1-a',32,1.79821262094372320179e+09,'Turn','{"text":"Unread.","to":"93d760f3","continues":false,"by":"voice","timing_ms":{"pause":100,"recognition":200,"patience":0},"named":[],"addressed_to":[],"answer":null,"voicebot_answer":null}');
INSERT INTO "events" VALUES('n1-a',33,1.79821262094650673865e+09,'AgentLeft','{"agent":"93d760f3"}');
INSERT INTO "events" VALUES('n1-a',34,1.79821262094655179982e+09,'PassedOn','{"agent":"bff64583","left":"Ada","turn":{"text":"Unread.","to":"93d760f3","continues":false,"by":"voice","timing_ms":{"pause":100,"recognition":200,"patience":0},"named":[],"addressed_to":[],"answer":null,"voicebot_answer":null}}');
INSERT INTO "events" VALUES('n1-home',1,1.79821262086566066736e+09,'Created','{"lang":"en","vocabulary":[],"home":true,"verbatim":true}');
INSERT INTO "events" VALUES('n1-home',2,1.79821262095017290116e+09,'SayQueued','{"agent":"voicebot","text":"A note.","mode":"append","kind":"announcement","id":null,"decision":null}');
INSERT INTO "events" VALUES('n1-home',3,1.79821262095030426982e+09,'SayMoved','{"say":2,"state":"dropped","spoken_chars":0,"agent":null,"synthesis_ms":null,"reworded_chars":null}');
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
INSERT INTO "notes" VALUES(1798212620950,'ded9bb0c55c6ab22','A note.',1);
CREATE INDEX lifetimes ON events (kind, room) WHERE kind IN ('Created', 'Ended');
CREATE INDEX notes_to_copy ON notes (at_ms) WHERE to_copy;
COMMIT;
PRAGMA user_version = 3;
