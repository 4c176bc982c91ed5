-- A database as format 2 wrote it, with every kind of event. It must keep opening: never edit it.
BEGIN TRANSACTION;
CREATE TABLE events (
        room TEXT NOT NULL,
        seq INTEGER NOT NULL,
        at REAL NOT NULL,
        kind TEXT NOT NULL,
        data TEXT NOT NULL,
        PRIMARY KEY (room, seq)
    ) WITHOUT ROWID;
INSERT INTO "events" VALUES('n1-home',1,1.79820965997319412226e+09,'Created','{"lang":"en","vocabulary":[],"home":true}');
INSERT INTO "events" VALUES('n1-home',2,1.79820965997461557385e+09,'PersonCame','{"greeted_by":[],"expired":{}}');
INSERT INTO "events" VALUES('n1-home',3,1.79820965998014688494e+09,'AgentJoined','{"agent":"9fe7a988","label":"Ada","session_hash":"3fc63bd326b24d3112f9c92af20ba34a5f1e4a8bde64615d1319399a1824dd8a","greets_on_return":false,"model":"","seat":0}');
INSERT INTO "events" VALUES('n1-home',4,1.79820965998022890093e+09,'SayQueued','{"agent":"9fe7a988","text":"Hi, this is Ada. I''m listening.","mode":"append","kind":"greeting","id":null,"decision":null}');
INSERT INTO "events" VALUES('n1-home',5,1.79820965999242377278e+09,'AgentJoined','{"agent":"14799218","label":"Bob","session_hash":"382fb92de75b2e67fe0fa7b2b030a97de519f116722536be13b22b290cb92ca3","greets_on_return":false,"model":"","seat":1}');
INSERT INTO "events" VALUES('n1-home',6,1.79820965999249410627e+09,'SayQueued','{"agent":"14799218","text":"Hi, this is Bob. I''m listening.","mode":"append","kind":"greeting","id":null,"decision":null}');
INSERT INTO "events" VALUES('n1-home',7,1.79820965999575853346e+09,'BoardSet','{"agent":"9fe7a988","doing":"Fixing it","open":["One"],"done":["Two"],"faq":[["When?","Soon."]],"emoji":"🔧"}');
INSERT INTO "events" VALUES('n1-home',8,1.79820965999798202511e+09,'ActivityPosted','{"agent":"9fe7a988","text":"Ran it"}');
INSERT INTO "events" VALUES('n1-home',9,1.79820966000057482717e+09,'CardShown','{"agent":"9fe7a988","kind":"image","title":"Plan","text":"","image":"523b7387b4acef61693651c66d25ff9c"}');
INSERT INTO "events" VALUES('n1-home',10,1.79820966000060129168e+09,'PanelAsked','{"panel":"cards"}');
INSERT INTO "events" VALUES('n1-home',11,1.79820966000364732741e+09,'SayMoved','{"say":4,"state":"speaking","spoken_chars":0,"agent":null,"synthesis_ms":9}');
INSERT INTO "events" VALUES('n1-home',12,1.79820966001181364053e+09,'SayMoved','{"say":4,"state":"spoken","spoken_chars":31,"agent":null,"synthesis_ms":null}');
INSERT INTO "events" VALUES('n1-home',13,1.79820966001292467119e+09,'Overheard','{"agent":"9fe7a988","label":"Ada","model":"","text":"Hi, this is Ada. I''m listening.","addressed":{},"wakes":[]}');
INSERT INTO "events" VALUES('n1-home',14,1.79820966001354622838e+09,'SayMoved','{"say":6,"state":"speaking","spoken_chars":0,"agent":null,"synthesis_ms":1}');
INSERT INTO "events" VALUES('n1-home',15,1.79820966002146601678e+09,'SayMoved','{"say":6,"state":"spoken","spoken_chars":31,"agent":null,"synthesis_ms":null}');
INSERT INTO "events" VALUES('n1-home',16,1.79820966002185606957e+09,'Overheard','{"agent":"14799218","label":"Bob","model":"","text":"Hi, this is Bob. I''m listening.","addressed":{},"wakes":[]}');
INSERT INTO "events" VALUES('n1-home',17,1.79820966002597498896e+09,'Turn','{"text":"What is Ada doing?","to":"14799218","continues":false,"by":"voice","timing_ms":{"pause":100,"recognition":200,"patience":0},"named":[],"addressed_to":[],"answer":null,"voicebot_answer":"Ada''s board says: Fixing it. The latest from Ada: Ran it."}');
INSERT INTO "events" VALUES('n1-home',18,1.79820966002600336067e+09,'SayQueued','{"agent":"voicebot","text":"Ada''s board says: Fixing it. The latest from Ada: Ran it.","mode":"append","kind":"bridging","id":null,"decision":null}');
INSERT INTO "events" VALUES('n1-home',19,1798209660.02863,'Delivered','{"agent":"9fe7a988","through":0}');
INSERT INTO "events" VALUES('n1-home',20,1.79820966003084373478e+09,'Delivered','{"agent":"9fe7a988","through":19}');
INSERT INTO "events" VALUES('n1-home',21,1.79820966003207588198e+09,'SayMoved','{"say":18,"state":"speaking","spoken_chars":0,"agent":null,"synthesis_ms":1}');
INSERT INTO "events" VALUES('n1-home',22,1.79820966005191278458e+09,'SayMoved','{"say":18,"state":"spoken","spoken_chars":57,"agent":null,"synthesis_ms":null}');
INSERT INTO "events" VALUES('n1-home',23,1.79820966005195713045e+09,'Overheard','{"agent":"voicebot","label":"","model":"","text":"Ada''s board says: Fixing it. The latest from Ada: Ran it.","addressed":null,"wakes":[]}');
INSERT INTO "events" VALUES('n1-home',24,1.79820966006203818319e+09,'DecisionAsked','{"agent":"9fe7a988","number":1,"question":"Deploy now?","options":["A","B"],"recommend":0,"heard_at_chars":18}');
INSERT INTO "events" VALUES('n1-home',25,1.79820966006209325793e+09,'SayQueued','{"agent":"9fe7a988","text":"Decision 1: Deploy now? I recommend: A. A or B?","mode":"append","kind":"say","id":null,"decision":"d24"}');
INSERT INTO "events" VALUES('n1-home',26,1.7982096600653684139e+09,'SayMoved','{"say":25,"state":"speaking","spoken_chars":0,"agent":"9fe7a988","synthesis_ms":1}');
INSERT INTO "events" VALUES('n1-home',27,1.79820966008071875565e+09,'SayMoved','{"say":25,"state":"spoken","spoken_chars":47,"agent":"9fe7a988","synthesis_ms":null}');
INSERT INTO "events" VALUES('n1-home',28,1.79820966008128333094e+09,'Overheard','{"agent":"9fe7a988","label":"Ada","model":"","text":"Decision 1: Deploy now? I recommend: A. A or B?","addressed":{},"wakes":[]}');
INSERT INTO "events" VALUES('n1-home',29,1.79820966008609652519e+09,'Turn','{"text":"Ada, the first.","to":"9fe7a988","continues":false,"by":"voice","timing_ms":{"pause":100,"recognition":200,"patience":0},"named":["9fe7a988"],"addressed_to":["Ada"],"answer":{"decision":"d24","agent":"9fe7a988","number":1,"verdict":"option","choice":0,"option":"A"},"voicebot_answer":null}');
INSERT INTO "events" VALUES('n1-home',30,1.79820966008910918237e+09,'Delivered','{"agent":"9fe7a988","through":29}');
INSERT INTO "events" VALUES('n1-home',31,1.798209660090878725e+09,'DecisionAsked','{"agent":"9fe7a988","number":2,"question":"Deploy now?","options":[],"recommend":null,"heard_at_chars":18}');
INSERT INTO "events" VALUES('n1-home',32,1.79820966009090900416e+09,'SayQueued','{"agent":"9fe7a988","text":"Decision 2: Deploy now?","mode":"append","kind":"say","id":null,"decision":"d31"}');
INSERT INTO "events" VALUES('n1-home',33,1.79820966009257316589e+09,'Tapped','{"answer":{"decision":"d31","agent":"9fe7a988","number":2,"verdict":"yes","choice":0,"option":null},"question":"Deploy now?","options":[],"text":"Yes"}');
INSERT INTO "events" VALUES('n1-home',34,1.79820966009263944621e+09,'SayMoved','{"say":32,"state":"dropped","spoken_chars":0,"agent":"9fe7a988","synthesis_ms":null}');
INSERT INTO "events" VALUES('n1-home',35,1.79820966009394454963e+09,'DecisionAsked','{"agent":"9fe7a988","number":3,"question":"Deploy now?","options":[],"recommend":null,"heard_at_chars":18}');
INSERT INTO "events" VALUES('n1-home',36,1.79820966009397435183e+09,'SayQueued','{"agent":"9fe7a988","text":"Decision 3: Deploy now?","mode":"append","kind":"say","id":null,"decision":"d35"}');
INSERT INTO "events" VALUES('n1-home',37,1.79820966009640502937e+09,'DecisionWithdrawn','{"decision":"d35"}');
INSERT INTO "events" VALUES('n1-home',38,1.79820966009645962719e+09,'SayMoved','{"say":36,"state":"dropped","spoken_chars":0,"agent":"9fe7a988","synthesis_ms":null}');
INSERT INTO "events" VALUES('n1-home',39,1.79820966009740757941e+09,'StatusRequested','{"agent":"9fe7a988"}');
INSERT INTO "events" VALUES('n1-home',40,1.79820966009850049019e+09,'SayQueued','{"agent":"9fe7a988","text":"Bob, look.","mode":"append","kind":"say","id":null,"decision":null}');
INSERT INTO "events" VALUES('n1-home',41,1.79820966010013437268e+09,'SayMoved','{"say":40,"state":"speaking","spoken_chars":0,"agent":"9fe7a988","synthesis_ms":0}');
INSERT INTO "events" VALUES('n1-home',42,1.79820966010296487804e+09,'SayMoved','{"say":40,"state":"spoken","spoken_chars":10,"agent":"9fe7a988","synthesis_ms":null}');
INSERT INTO "events" VALUES('n1-home',43,1.79820966010327458386e+09,'Overheard','{"agent":"9fe7a988","label":"Ada","model":"","text":"Bob, look.","addressed":{"14799218":"Bob"},"wakes":["14799218"]}');
INSERT INTO "events" VALUES('n1-home',44,1.79820966011225986478e+09,'Delivered','{"agent":"9fe7a988","through":38}');
CREATE TABLE images (
        room TEXT NOT NULL,
        name TEXT NOT NULL,
        content_type TEXT NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (room, name)
    );
INSERT INTO "images" VALUES('n1-home','523b7387b4acef61693651c66d25ff9c','image/svg+xml',X'3C73766720786D6C6E733D22687474703A2F2F7777772E77332E6F72672F323030302F737667222F3E');
CREATE INDEX lifetimes ON events (kind, room) WHERE kind IN ('Created', 'Ended');
COMMIT;
PRAGMA user_version = 2;
