-- The format 4 of a real server: a visit with a decision, a card, a note and an unread turn, and an open call. Never edit it.
BEGIN TRANSACTION;
CREATE TABLE deleting (since REAL NOT NULL);
INSERT INTO "deleting" VALUES(1798594235.0);
CREATE TABLE events (
        room TEXT NOT NULL,
        seq INTEGER NOT NULL,
        at REAL NOT NULL,
        kind TEXT NOT NULL,
        data TEXT NOT NULL,
        PRIMARY KEY (room, seq)
    ) WITHOUT ROWID;
INSERT INTO "events" VALUES('n1-d9dbc6fbf1ec',1,1.79859426214336800579e+09,'Created','{"lang":"en","vocabulary":[],"home":false,"verbatim":true}');
INSERT INTO "events" VALUES('n1-d9dbc6fbf1ec',2,1.79859426221399116511e+09,'PersonCame','{"greeted_by":[],"expired":{}}');
INSERT INTO "events" VALUES('n1-d9dbc6fbf1ec',3,1.7985942622344098091e+09,'AgentJoined','{"agent":"c8b19ef7","label":"Bob","session_hash":"b737d4d77a476213a6d35ed3f48b3449e16e28764df942533a34f101858b04bd","greets_on_return":false,"model":"","seat":0,"guest_by":null}');
INSERT INTO "events" VALUES('n1-d9dbc6fbf1ec',4,1.7985942622450208664e+09,'PersonWent','{}');
INSERT INTO "events" VALUES('n1-home',1,1.7985942440867378712e+09,'Created','{"lang":"en","vocabulary":[],"home":true,"verbatim":true}');
INSERT INTO "events" VALUES('n1-home',2,1.79859424913340902327e+09,'PersonCame','{"greeted_by":[],"expired":{}}');
INSERT INTO "events" VALUES('n1-home',3,1.79859424913348555567e+09,'ConversationMoved','{"to":"started","reason":""}');
INSERT INTO "events" VALUES('n1-home',4,1.7985942491916823387e+09,'AgentJoined','{"agent":"fe7cf6b8","label":"Ada","session_hash":"a2a8d593718d7d0ab6149aed5d92b52a656deb5bad4812e28e43fabda8d9c57a","greets_on_return":false,"model":"","seat":0,"guest_by":null}');
INSERT INTO "events" VALUES('n1-home',5,1.79859424929659128186e+09,'Turn','{"text":"How is the build?","to":"fe7cf6b8","continues":false,"by":"typed","timing_ms":null,"named":[],"addressed_to":[],"answer":null,"voicebot_answer":null}');
INSERT INTO "events" VALUES('n1-home',6,1.79859424931939339631e+09,'Delivered','{"agent":"fe7cf6b8","through":0}');
INSERT INTO "events" VALUES('n1-home',7,1.79859424935367679591e+09,'Delivered','{"agent":"fe7cf6b8","through":6}');
INSERT INTO "events" VALUES('n1-home',8,1.79859424940390443805e+09,'SayQueued','{"agent":"fe7cf6b8","text":"It is green.","mode":"append","kind":"say","id":null,"decision":null}');
INSERT INTO "events" VALUES('n1-home',9,1.79859424992350077632e+09,'SayMoved','{"say":8,"state":"speaking","spoken_chars":0,"agent":"fe7cf6b8","synthesis_ms":506,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-home',10,1.7985942515028877258e+09,'SayMoved','{"say":8,"state":"spoken","spoken_chars":12,"agent":"fe7cf6b8","synthesis_ms":null,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-home',11,1.79859425258843851091e+09,'BoardSet','{"agent":"fe7cf6b8","doing":"Fixing it","open":[],"done":[],"faq":[["When?","Soon."]],"emoji":""}');
INSERT INTO "events" VALUES('n1-home',12,1.79859425262747955323e+09,'DecisionAsked','{"agent":"fe7cf6b8","number":1,"question":"Deploy now?","options":["Yes","Later"],"recommend":null,"heard_at_chars":18}');
INSERT INTO "events" VALUES('n1-home',13,1.79859425262759184838e+09,'SayQueued','{"agent":"fe7cf6b8","text":"Decision 1: Deploy now? Yes or Later?","mode":"append","kind":"say","id":null,"decision":"d12"}');
INSERT INTO "events" VALUES('n1-home',14,1.79859425310409808164e+09,'SayMoved','{"say":13,"state":"speaking","spoken_chars":0,"agent":"fe7cf6b8","synthesis_ms":472,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-home',15,1.79859425670294022564e+09,'SayMoved','{"say":13,"state":"speaking","spoken_chars":23,"agent":null,"synthesis_ms":null,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-home',16,1.79859425780261278152e+09,'SayMoved','{"say":13,"state":"spoken","spoken_chars":37,"agent":"fe7cf6b8","synthesis_ms":null,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-home',17,1.79859425886323046677e+09,'Tapped','{"answer":{"decision":"d12","agent":"fe7cf6b8","number":1,"verdict":"option","choice":1,"option":"Later"},"question":"Deploy now?","options":["Yes","Later"],"text":"Later"}');
INSERT INTO "events" VALUES('n1-home',18,1.7985942589409584999e+09,'Delivered','{"agent":"fe7cf6b8","through":17}');
INSERT INTO "events" VALUES('n1-home',19,1.79859425896186280249e+09,'CardShown','{"agent":"fe7cf6b8","kind":"image","title":"Plan","text":"","image":"ecb3982296b178a84d4549c683b094d0"}');
INSERT INTO "events" VALUES('n1-home',20,1.79859425898825860028e+09,'SayQueued','{"agent":"voicebot","text":"A note.","mode":"append","kind":"announcement","id":null,"decision":null}');
INSERT INTO "events" VALUES('n1-home',21,1.79859425942270684242e+09,'SayMoved','{"say":20,"state":"speaking","spoken_chars":0,"agent":null,"synthesis_ms":417,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-home',22,1.79859426056222558021e+09,'SayMoved','{"say":20,"state":"spoken","spoken_chars":7,"agent":null,"synthesis_ms":null,"reworded_chars":null}');
INSERT INTO "events" VALUES('n1-home',23,1.79859426056232595447e+09,'Overheard','{"agent":"voicebot","label":"","model":"","text":"A note.","addressed":null,"wakes":[],"again":false}');
INSERT INTO "events" VALUES('n1-home',24,1.79859426162818121907e+09,'Turn','{"text":"Left unread.","to":"fe7cf6b8","continues":false,"by":"typed","timing_ms":null,"named":[],"addressed_to":[],"answer":null,"voicebot_answer":null}');
INSERT INTO "events" VALUES('n1-home',25,1.79859426213538837425e+09,'PersonWent','{}');
INSERT INTO "events" VALUES('n1-home',26,1.79859426213544535636e+09,'ConversationMoved','{"to":"ended","reason":"left"}');
CREATE TABLE images (
        room TEXT NOT NULL,
        name TEXT NOT NULL,
        content_type TEXT NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (room, name)
    );
INSERT INTO "images" VALUES('n1-home','ecb3982296b178a84d4549c683b094d0','image/svg+xml',X'3C73766720786D6C6E733D22687474703A2F2F7777772E77332E6F72672F323030302F737667222F3E');
CREATE TABLE notes (
        at_ms INTEGER PRIMARY KEY,
        session_id TEXT NOT NULL,
        text TEXT NOT NULL,
        to_copy INTEGER NOT NULL
    );
INSERT INTO "notes" VALUES(1798594258989,'aa058b4a8f24fae2','A note.',0);
CREATE INDEX lifetimes ON events (kind, room) WHERE kind IN ('Created', 'Ended');
CREATE INDEX notes_to_copy ON notes (at_ms) WHERE to_copy;
COMMIT;
PRAGMA user_version = 4;
