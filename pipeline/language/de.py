"""German."""

import re
from functools import partial

from . import schema
from .schema import CLOCK, NEVER, counted, named, places, spell_in, words

_spell = partial(spell_in, "de")


def _date(before: str, day: str, month: str) -> str:
    """ "Der dritte Mai", "am dritten Mai", and with no word that governs it "dritter Mai"."""
    last = "".join(before.lower().split()[-1:])
    governed = last in ("am", "vom", "zum", "bis", "ab", "seit", "den", "dem", "des")
    return f"{day}{'' if last == 'der' else 'n' if governed else 'r'} {month}"


def _time(match: re.Match[str]) -> str:
    hour, minute = int(match[1]), int(match[2])
    return f"{'ein' if hour == 1 else _spell(hour)} Uhr" + (f" {_spell(minute)}" if minute else "")


def _ordinal(match: re.Match[str]) -> str:
    ending = "" if match[1].lower() in ("der ", "die ", "das ") else "n"
    return f"{match[1]}{_spell(int(match[2]), 'ordinal')}{ending}"


def _one(match: re.Match[str]) -> str:
    """Before a noun it is an article, and the noun's ending mostly tells which."""
    return "eine " if match[1].endswith(("e", "ei", "ung", "ion", "heit", "keit", "schaft", "tät")) else "ein "


_CENT = ("ein Cent", "Cent")
_DOLLAR = (("ein Dollar", "Dollar"), _CENT)
_EURO = (("ein Euro", "Euro"), _CENT)
_PFUND = (("ein Pfund", "Pfund"), ("ein Penny", "Pence"))
_COPY = "Kopiere den ganzen Link noch einmal, mit der ganzen Einladung."
_ASK = "Bitte deinen Agenten um einen neuen Link."

LANGUAGE = schema.Language(
    name="German",
    voices=("de_DE-thorsten-medium",),
    test_sentence="Guten Morgen, kannst du mich heute hören?",
    rewordings=(
        (
            "Build abgeschlossen. 3 Tests fehlgeschlagen.",
            "Der Build ist abgeschlossen, und 3 Tests sind fehlgeschlagen.",
        ),
        ("Soll ich den Server neu starten?", "Also, soll ich den Server jetzt neu starten?"),
    ),
    prose=schema.Prose(
        joining="und|aber|oder|sondern",
        no_end=r"nr|bzw|(?:am|der|den|zum) \d+",
        refers_back="Er|Sie|Es",
        hesitation="ä+h+m*",
        sign_offs="untertitel(?:ung)? (?:im auftrag|de[rs]|von)",
        misheard_digits={},
    ),
    intents=schema.Intents(
        backchannel="äh|ähm|ja|jaja|jo|genau|gut|klar|alles klar|verstehe|stimmt|richtig|ach so|achso",
        stop="halt|reicht|(?:das|es) reicht|genug|hör auf|aufhören|ruhe|sei still",
        wait="warte|warte (?:mal|kurz)|(?:einen |ein )?(?:moment|augenblick)|moment mal",
        go_on="weiter|(?:mach|sprich|red|rede) weiter|weitermachen|fahr fort",
        skip="überspringen|überspringe? das",
        slower="(?:sprich )?(?:etwas )?langsamer",
        faster="(?:sprich )?(?:etwas )?schneller",
        repeat="wiederhole? das|wiederholen|kannst du das wiederholen|sag das noch ?mal|wie bitte",
        missed="was (?:habe|hab) ich verpasst|(?:habe|hab) ich (?:etwas|was) verpasst",
        halt="halt(?: an)?|anhalten|hör (?:damit )?auf|aufhören|abbrechen|brich ab",
        before_halt="nein|warte|moment|sofort",
        conditions=words("wenn falls sobald nach nachdem sonst danach bevor"),
        polite="bitte|äh|ähm",
    ),
    controls=schema.Controls(
        stop_listening="hor (?:nicht(?: mehr)? zu|weg)|nicht(?: mehr)? zuhoren|hor auf (?:zu ?){1,2}horen",
        start_listening="hor wieder zu|wieder zuhoren",
        think="lass mich (?:kurz |mal )*(?:nachdenken|uberlegen)",
        go_ahead="leg los",
        over="ende|fertig",
        scratch="(?:streiche?|vergiss) das",
        names_only="nur (?:auf )?namen(?: horen)?|hor nur auf namen",
        everything="hor (?:wieder )?auf alles",
        aside="bitte|ah|ahm|nein|warte|moment|jetzt|also|ups|ach|oh|danke|quatsch",
        goes_on="dann|und|aber|oder|bis|wenn|falls|sobald",
        condition="wenn|falls|sobald|nachdem",
        governs="nicht|und|dann",
    ),
    cues=schema.Cues(
        never_last="und|oder|aber|weil|dass|wenn|ob|sondern|als|der|die|den|dem|des|eine|einen|einem|einer"
        "|mein|meine|meinen|für|von|vom|zum|zur|im|am|beim|äh|ähm|hm|also",
        yielding="bitte|danke|danke schön|dankeschön|vielen dank|tschüss|wiederhören",
        number="null|eins|zwei|zwo|drei|vier|fünf|sechs|sieben|acht|neun|zehn|elf|zwölf",
        time="uhr",
        introduction="mein name ist|ich heiße|hier ist",
        opener="okay|ok|also|gut|ja|klar|na|naja|nun|hör mal|pass auf",
        clause="ja|nein|doch|genau|richtig|fertig|stopp|warte|ich|du|er|sie|es|wir|ihr|mir|mich|das|die|der|den"
        "|ist|sind|war|hat|habe|kann|wird|soll",
    ),
    terms=schema.Terms(
        signs={".": "Punkt", "_": "Unterstrich", "-": "minus", "/": "Slash", "+": "plus", "#": "sharp"},
        # It takes a lone number for the English one.
        lone=words("nein stopp halt warte weiter langsamer schneller ablehnen")
        | words("eins zwei drei vier fünf sechs sieben acht neun zehn"),
        borrowed=(
            *("Commit", "committen", "Pull Request", "Merge Request", "Merge", "mergen", "Branch", "pushen", "Review"),
            *("Deployment", "deployen", "Release", "Repository", "Feature", "Issue", "Cache", "Pipeline", "Bugfix"),
        ),
        for_noise="yeah|sure|[aeouä]+h+m*|[hm]*m+|huh|(?:ha+)+|hoo+|who+a?|wow",
    ),
    consent=schema.Consent(allow="erlauben", deny="ablehnen", no="nein"),
    answers=schema.Answers(
        yes="ja|jawohl|jo|(?:na )?klar|gerne?|genau|naturlich|einverstanden|in ordnung|auf jeden fall"
        "|mach (?:das|es)|leg los",
        no="nein|nee|auf keinen fall|(?:lieber|bitte|jetzt|noch) nicht|mach (?:das|es) nicht",
        plain_yes=words("ja jawohl"),
        # Whisper writes "nein" as the English number that it sounds like.
        no_heard_as=words("9"),
        negations=words("nein nicht kein keine keinen nie ohne weder"),
        polite=words("bitte danke"),
        lead_ins=words("äh ähm also dann"),
        pointing=words("der die das den dem es sie ihn"),
        alternatives=words("oder statt anstatt"),
        picking=words("ja nimm nehmen nehme ich wir lieber möchte will mit"),
        numbering=words("option nummer variante"),
        places=places(
            "erste ersten erstes ersteres",
            "zweite zweiten zweites zwo",
            "dritte dritten drittes",
            "vierte vierten viertes",
            "fünfte fünften fünftes",
            "sechste sechsten sechstes",
            last="letzte letzten letztes letzteres",
        ),
        opinion="ich (?:denke|finde|wurde sagen|bin fur)|meiner meinung nach|wir sollten|du kannst|einfach|am liebsten"
        "|(?:das )?(?:ergibt|macht) (?:am meisten |mehr )?sinn|(?:das )?klingt (?:gut|am besten)"
        "|(?:das )?(?:ist|ware) (?:am besten|am sinnvollsten|eine gute idee|die beste wahl)",
        opener="also|und",
        preposition="zu|zur|bei|fur",
        decision="entscheidung|frage",
        number="nummer",
    ),
    names=schema.Names(
        openers=words("hallo also und jetzt äh ähm ja nein"),
        requests=words("bitte kannst könntest was wie"),
        auxiliaries=words("kann wird muss könnte"),
        subjects=words("du wir ich es das"),
        pleas=words(""),
        reporting=words("sagt sagte meint braucht"),
        being=words("ist war hat hatte soll"),
        before_address=words("danke bitte du das tschüss"),
        refusing=words("nicht"),
        work=words(""),
        counting=words("von mehr prozent fehler"),
        plural=r"\w{3,}en",
        joiners=words("und"),
        everyone=frozenset({"ihr beide", "ihr alle"}),
        never_a_name=words("oder aber gut klar"),
        goes_on=words("zu oder"),
        person=words("du"),
        reserved=words("sie ich ansage durchsage"),
    ),
    keywords=schema.Keywords(
        little=words("der die das den dem des ein eine einen ist sind war hat haben hast wird werden es wir du ich")
        | words("mir im am an zu für und also bitte sag mal denn noch schon jetzt gerade eigentlich"),
        ending="es|en|e|s",
        decisive=words("nicht kein keine wann wo wer warum wie"),
        asking=words("wann wo wer was wie warum wieso welche welcher welches wem wen viel viele wieviel lange oft")
        | words("hoch uhr"),
        light=words("steht stehen liegt liegen findet statt befindet sich gibt heißt lautet beträgt dauert beginnt")
        | words("startet fängt kommt geht kostet kosten unser unsere mein meine dein deine ihr sie man kann können")
        | words("muss soll wurde wurden waren um von vom zum zur mit"),
        negations=words("nicht kein keine nie nichts"),
        assent=words("ja genau"),
        outcomes=words("bestanden fehlgeschlagen erfolgreich löschen gelöscht behalten"),
        number="[zs]ig$|hundert|tausend",
    ),
    questions=schema.Questions(
        filler="und|also|bitte",
        tell_me="kannst du mir sagen|sag mir|weißt du",
        and_another=r"und (?=(?:wann|wo|wer|wie) \w+ \w)",
        open=words("was wann wo wohin woher welche welcher welches wer wem wen warum wieso wie wieviel"),
        closed=words("ist sind hat haben hast kann kannst wird werde werden gibt nimmst"),
        everything=NEVER,
        chatty="wie geht(?:'s| es|s)|wer bist du|wie heisst du|bist du|horst du|mich horen|mir helfen|magst du|witz"
        "|und dir$",
        personal=r"mein\w*|unser\w*|heute|morgen|gestern|wetter|wie spat",
        particular=r"(?:wann|wo|wer)\b.*\b(?:der|die|das)",
        this_call=r"(?:dies\w*|unser\w*|das|der|den) (?:anruf|gesprach|unterhaltung)|meine stimme|was ich sage"
        "|(?:werde ich|werden wir|wird (?:das|hier)|du (?:mich|uns|das)|sie (?:mich|uns))(?=.* (?:auf|mitge))",
        keeping=r"aufge(?:nommen|zeichnet)|(?:nimmst|nehmen|zeichne\w+) .*auf|\w*speicher\w*|mitgeschnitten|geloscht",
        sending="privat|vertraulich|geschickt|gesendet|wohin",
        favour=NEVER,
    ),
    boards=schema.Boards(
        asking=words("was wann wo welche welcher welches wer warum wie ist sind hat haben hast kann wird gibt"),
        request=r"\b(?:bitte|(?:kannst|konntest) du)\b",
        lead="also|und|sag mal",
        doing="(?:was (?:macht|machst|tut|tust|machen)|woran (?:arbeitet|arbeitest|arbeiten)) (?:denn |gerade )*(.+?)"
        "|wie weit (?:ist|bist|seid) (.+?)",
        now="gerade|denn|jetzt|so|eigentlich|im moment|aktuell",
        you=words("du"),
        everyone=frozenset({"ihr", "alle", "die agenten"}),
    ),
    kinds=schema.Kinds(
        number=r"\w*(?:[zs]ig|hundert|tausend)\w*|dutzend",
        before_clock=words("um"),
        amount=r"kein\w*|alle|beide|eine?|einen|einige|viele|kostenlos",
        money=r"franken|koste\w+|preis",
        unit="sekunden?|minuten?|stunden?|tag(?:en?)?|wochen?|monat(?:en?)?|jahr(?:en?)?",
        some="eine[nm]?",
        date=r"\d+ uhr|(?:mon|diens|donners|frei|sams|sonn)tags?|mittwochs?|januar|februar|marz|mai|juni|juli|oktober"
        r"|dezember|heute|\w*morgens?|\w*gestern|\w*mittags?|abends?|taglich|um (?:\d+|halb)",
        relative="nach|vor|sobald|wenn",
        length="bis",
        age="alt|geboren",
        place="in|im|bei|beim|auf|an|am|nach|aus|neben|hinter|unter|vor|adresse|raum",
        cause="weil|wegen|durch|grund|da|denn|damit|ursache",
        asks_length="wie lange",
        asks_age="wie alt",
        asks_count="wie ?viele|wie gross",
        asks_price="kostet|kosten",
        asks_amount="wie ?viel(?! uhr)",
        asks_time=r"^(?:\w+ ){0,2}wann",
        asks_place=r"^(?:\w+ ){0,2}(?:wo|wohin|woher)",
        asks_cause=r"^(?:\w+ ){0,2}(?:warum|wieso)",
    ),
    lexicon=schema.Lexicon(
        spell=_spell,
        dates=(
            r"{start}{day}\. ?{month_number}\.(?: ?{year}{end}|(?![\d.]))",
            r"{start}{day}\. ?{month}(?: {year}{end})?",
        ),
        date=_date,
        after_day="Jan|Feb|Mär|Apr|Mai|Ju[nl]|Aug|Sep|Okt|Nov|Dez",
        times=((rf"{CLOCK}(?: ?Uhr\b)?", _time),),
        grammar=(
            (r"\b((?i:der|die|das|den|dem|des|am|im|zum|zur|beim|vom) )(\d{1,2})\.(?= \w)", _ordinal),
            (r"(?<![\w.,])1 (?=([A-ZÄÖÜ][a-zäöüß]+))", _one),
        ),
        with_cents="{whole} {number}",
        decimal_mark=",",
        group_mark=".",
        point="Komma",
        version_dot="Punkt",
        dot="Punkt",
        to="bis",
        out_of="von",
        fractions={"1/2": "ein halb", "1/3": "ein Drittel", "1/4": "ein Viertel", "24/7": "rund um die Uhr"},
        minus="minus",
        number="Nummer",
        code_block="Codeblock.",
        months=(
            *("Januar", "Februar", "März", "April", "Mai", "Juni"),
            *("Juli", "August", "September", "Oktober", "November", "Dezember"),
        ),
        before_year="seit|bis|ab|vor|nach|jahr|jahre|anfang|ende",
        scales=counted("""
            k, Tsd.: eintausend / tausend
            Mio., Mio, Million, Millionen: eine Million / Millionen
            Mrd., Mrd, Milliarde, Milliarden: eine Milliarde / Milliarden
        """),
        currencies={
            "$": _DOLLAR,
            "USD": _DOLLAR,
            "€": _EURO,
            "EUR": _EURO,
            "Euro": _EURO,
            "£": _PFUND,
            "GBP": _PFUND,
        },
        units=counted("""
            %: ein Prozent / Prozent
            ns: eine Nanosekunde / Nanosekunden
            µs, μs: eine Mikrosekunde / Mikrosekunden
            ms: eine Millisekunde / Millisekunden
            s, Sek, Sekunde: eine Sekunde / Sekunden
            min, Min, Minute: eine Minute / Minuten
            h, Std, Stunde: eine Stunde / Stunden
            Uhr: ein Uhr / Uhr
            kB, KB, KiB: ein Kilobyte / Kilobyte
            MB, MiB: ein Megabyte / Megabyte
            GB, GiB: ein Gigabyte / Gigabyte
            TB, TiB: ein Terabyte / Terabyte
            MB/s: ein Megabyte pro Sekunde / Megabyte pro Sekunde
            Mbps, Mbit/s: ein Megabit pro Sekunde / Megabit pro Sekunde
            Hz: ein Hertz / Hertz
            kHz: ein Kilohertz / Kilohertz
            MHz: ein Megahertz / Megahertz
            GHz: ein Gigahertz / Gigahertz
            mm: ein Millimeter / Millimeter
            cm: ein Zentimeter / Zentimeter
            m: ein Meter / Meter
            km: ein Kilometer / Kilometer
            km/h: ein Kilometer pro Stunde / Kilometer pro Stunde
            g: ein Gramm / Gramm
            kg: ein Kilogramm / Kilogramm
            px: ein Pixel / Pixel
            °: ein Grad / Grad
            °C: ein Grad Celsius / Grad Celsius
            °F: ein Grad Fahrenheit / Grad Fahrenheit
            x, ×: einmal / mal
            Mio., Mio, Million: eine Million / Millionen
            Mrd., Mrd, Milliarde: eine Milliarde / Milliarden
        """),
        symbols={
            "->": "zu",
            "=>": "zu",
            "→": "zu",
            "&&": "und",
            "&": "und",
            "+": "plus",
            "@": "at",
            "/": "Slash",
            "==": "gleich",
            "=": "gleich",
            "!=": "ungleich",
            "<=": "höchstens",
            "≤": "höchstens",
            "≥": "mindestens",
            "≠": "ungleich",
            "<>": "ungleich",
            ">=": "mindestens",
            "%": "Prozent",
            "<": "kleiner als",
            ">": "größer als",
            "||": "oder",
            "~": "etwa",
            "≈": "etwa",
            "×": "mal",
            "*": "Stern",
        },
        titles={
            "Dr.": "Doktor",
            "Prof.": "Professor",
            "Hr.": "Herr",
            "Nr.": "Nummer",
            "ca.": "circa",
            "z. B.": "zum Beispiel",
            "d. h.": "das heißt",
            "u. a.": "unter anderem",
            "bzw.": "beziehungsweise",
            "ggf.": "gegebenenfalls",
            "evtl.": "eventuell",
            "inkl.": "inklusive",
            "vs.": "versus",
        },
        abbreviations={"usw.": "und so weiter", "etc.": "et cetera", "und/oder": "und oder"},
    ),
    code=schema.Code(
        marks=named(r"""
            . Punkt | , Komma | ; Semikolon | : Doppelpunkt | ! Ausrufezeichen | ? Fragezeichen | - minus
            _ Unterstrich | / Slash | \ Backslash | * Stern | ~ Tilde | ^ Dach | # Raute | $ Dollar | % Prozent
            & und | @ at | = gleich | + plus | < kleiner als | > größer als | ' Hochkomma | " Anführungszeichen
            ( Klammer auf | ) Klammer zu | [ eckige Klammer auf | ] eckige Klammer zu | { geschweifte Klammer auf
            } geschweifte Klammer zu | () leere Klammern | [] leere eckige Klammern | {} leere geschweifte Klammern
            "" leerer String | '' leerer String
            | Peip
        """),
        operators=named("""
            === gleich | !== ungleich | ?? sonst | ?. Fragezeichen Punkt | += plus gleich | -= minus gleich
            := Doppelpunkt gleich | - minus | * mal | % modulo | >> anhängen an | 2>&1 mit Fehlern | => Pfeil
            | Peip
        """),
        names=named("""
            k8s Kubernetes | i18n Internationalisierung | kubectl Kjub Kontrol | nginx Endschin Ex | mypy Mai Pai
            pytest Pai Test | pypi Pai Pi Ai | numpy Nam Pai | json Dschäison | yaml Jämmel | yml Jämmel
            cache Käsch | branch Brahntsch | merge Mördsch | stdout Standardausgabe | stderr Fehlerausgabe
            cli C-L-I | ci C-I | ide I-D-E | aws A-W-S | ul U-L | ol O-L | li L-I | ci/cd C-I C-D | i/o I-O
        """),
        negation="nicht",
        home="Home",
        verdicts=("okay:", "nicht okay:"),
        closing="schließendes",
        of="von",
        an_id="I-D",
        port="Port",
        line="Zeile",
        hexadecimal="hex",
        powers={"2": "Quadrat", "": "hoch"},
        zero="null",
        plural="er",
        before_status="http|status|code|fehler|liefert|mit|einen|oder",
        before_duration="dauerte?|brauchte?|in|nach|für|alle|auf|von|etwa|nur|ist|war|timeout",
        durations=counted("""
            w: eine Woche / Wochen
            d: ein Tag / Tage
            h: eine Stunde / Stunden
            m: eine Minute / Minuten
            s: eine Sekunde / Sekunden
        """),
        per="pro",
        rates=named("""
            req Anfragen | ops Operationen | msg Nachrichten | tok Tokens | it Durchläufe
            s Sekunde | sec Sekunde | min Minute | h Stunde | op Operation | Tag Tag
        """),
    ),
    lines=schema.Lines(
        scratch_that="Streich das.",
        taken_back='Ich nehme zurück, was ich zuletzt gesagt habe. Bitte nicht ausführen: "{text}"',
        sample="So klingt es.",
        greeting="Hallo, hier ist {label}. Ich höre zu.",
        correction='Korrektur: Ich sagte "{meant}", nicht "{heard}"',
        yes_no=("Ja", "Nein"),
        decision="Entscheidung {}: ",
        either=" oder ",
        advice="Ich empfehle: {}",
        permission=("Freigabe nötig.", "Bitte sieh auf den Bildschirm."),
        share="Sprich mit mir in einem richtigen Browser wie Chrome, Safari oder Firefox: "
        "Browser in Apps sperren das Mikrofon.\n{link}",
        joined="{label} ist jetzt dabei.",
        thinking="Einen Moment, {label} ist dran.",
        busy="{label} ist beschäftigt. Deine Nachricht wartet.",
        no_agent="In diesem Anruf ist noch kein Agent. Was du sagst, wird für den ersten aufgehoben.",
        has_left="{label} ist nicht mehr im Anruf.",
        cannot_tell="Das steht auf keinem Board. Frag bitte {label}.",
        nothing_posted="{label} hat noch nichts eingetragen.",
        doing="Auf dem Board von {label} steht: {text}",
        doing_then="Vor {age} stand auf dem Board von {label}: {text}",
        latest="Das Neueste von {label}: {text}",
        latest_then="Vor {age}, von {label}: {text}",
        faq="Vom Board von {label}: {text}",
        faq_then="Vom Board von {label}, vor {age}: {text}",
        minutes=("einer Minute", "{count} Minuten"),
        hello="Hallo, ich bin {name}. Sprich mit mir, oder sag deinem Agenten, dass er dem Anruf beitreten soll.",
        hello_small="Hallo, ich bin {name}. Mein eingebautes Modell ist sehr klein, kann kaum Deutsch und irrt sich "
        "oft. Sag deinem Agenten, dass er dem Anruf beitreten soll, oder gib mir per LLM URL ein besseres.",
        unknown="Das weiß ich nicht.",
        you_said="Du hast gesagt: {}",
        no_more="Mehr weiß ich dazu nicht.",
        getting_ready="Einen Moment. Ich warte auf mein Sprachmodell, das vielleicht erst laden muss.",
        apology="Entschuldigung, mein Sprachmodell hat nicht geantwortet. Bitte versuch es noch einmal.",
        say_again="Entschuldigung, das habe ich verpasst. Bitte sag es noch einmal.",
        behind="Ich habe deine Worte. Der Rechner ist ausgelastet, darum dauert es länger.",
        cannot_hear="Entschuldigung, die Spracherkennung fällt immer wieder aus. Bitte schreib stattdessen.",
        two_minutes="Dieser Anruf erreicht in zwei Minuten sein Zeitlimit.",
        seconds_left="Dieser Anruf erreicht in etwa {} Sekunden sein Zeitlimit.",
        time_up="Das Zeitlimit ist erreicht, deshalb endet der Anruf jetzt.",
    ),
    work=schema.Work(
        working="{label} arbeitet.",
        waiting="{label} wartet auf dich.",
        resting="{label} ruht.",
        stopped="{label} ist von hier nicht erreichbar.",
        kept_for_later="Deine Nachricht bleibt liegen, bis du an der Tastatur weitermachst.",
        request_first="{label} bekommt das, sobald die Anfrage beantwortet ist.",
        after_command="{label} bekommt das nach dem laufenden Schritt, der weiterläuft.",
        has_it="{label} hat deine Nachricht.",
        halting="{label} wird vor dem nächsten Schritt angehalten.",
        halting_after_command="{label} wird angehalten. Der laufende Befehl läuft weiter.",
        halted="{label} hat angehalten.",
        halted_in_command="{label} hat angehalten. Ein laufender Befehl läuft vielleicht weiter.",
        failed="{label} hat mit einem Fehler aufgehört.",
        died="{label} wurde unerwartet beendet und verlässt den Anruf.",
        not_granted="Auf meine Anfrage kam keine Antwort, also habe ich es nicht getan.",
        wants="{label} möchte {deed}.",
        a_file="eine Datei",
        a_tool="ein Werkzeug",
        deeds={
            "read": ("Liest {name}", "{name} lesen"),
            "edit": ("Bearbeitet {name}", "{name} bearbeiten"),
            "search": ("Durchsucht die Dateien", "Dateien durchsuchen"),
            "web": ("Nutzt das Netz", "das Netz nutzen"),
            "subagent": ("Startet einen Subagenten", "einen Subagenten starten"),
            "tool": ("Nutzt {name}", "{name} nutzen"),
            "command": ("Führt einen Befehl aus", "einen Befehl ausführen"),
            "tests": ("Führt die Tests aus", "die Tests ausführen"),
            "build": ("Baut", "einen Build starten"),
            "install": ("Installiert Pakete", "Pakete installieren"),
            "git": ("Arbeitet mit Git", "einen Git-Befehl ausführen"),
            "push": ("Pusht mit Git", "einen Befehl ausführen, der mit Git pusht"),
            "delete": ("Löscht Dateien", "einen Befehl ausführen, der Dateien löscht"),
        },
        plan="Plan",
        plan_question="Soll ich den Plan auf deinem Bildschirm umsetzen?",
        several="Du kannst mehrere nennen.",
        meanwhile="Während du weg warst.",
        missed_nothing="Du hast nichts verpasst.",
        rings={"news": "Ein Agent hat Neues.", "done": "Ein Agent ist fertig.", "blocked": "Ein Agent braucht dich."},
    ),
    privacy=schema.Privacy(
        recorded="Dieser Anruf wird aufgezeichnet, und der Ton bleibt auf dem Server gespeichert.",
        not_recorded="Sayline zeichnet in diesem Anruf keinen Ton auf.",
        stored="Der Text bleibt auf dem Server, wo Agenten ihn lesen können, bis ihn jemand löscht.",
        stored_for="Der Text bleibt nach dem Anruf {days} auf dem Server, wo Agenten ihn lesen können.",
        days=("einen Tag", "{:g} Tage"),
        heard_here="Deine Stimme wird auf dem Server erkannt und geht an keinen Sprachdienst.",
        heard_elsewhere="Deine Stimme wird zur Erkennung an einen separaten Sprachdienst geschickt.",
        spoken_elsewhere="Was dir gesagt wird, geht zum Vorlesen an einen Sprachdienst.",
        model_elsewhere="Der Text unseres Gesprächs geht an ein separates Sprachmodell.",
        notes="Ansagen werden auch auf einen Redis-Server kopiert.",
        rings="Während du weg bist, geht auch an einen Benachrichtigungsdienst, was Agenten sagen.",
        relay="Der Ton kann verschlüsselt über ein Relay laufen.",
    ),
    notices={
        "room_cut": ("Dieser Link ist abgeschnitten.", f"Vom Namen des Anrufs fehlt ein Teil. {_COPY}"),
        "no_invite": ("Dieser Link ist abgeschnitten.", f"Seine Einladung fehlt. {_COPY}"),
        "invite_cut": ("Dieser Link ist abgeschnitten.", f"Von seiner Einladung fehlt ein Teil. {_COPY}"),
        "rotated": (
            "Der Home-Link wurde ersetzt.",
            "„sayline rotate home“ hat einen neuen erzeugt. Führe „sayline open“ auf dem Rechner des Servers aus.",
        ),
        "wrong": (
            "Dieser Link öffnet den Anruf nicht.",
            f"Seine Einladung ist vertippt oder gilt für einen anderen Anruf oder Server. {_COPY}",
        ),
        "for_agent": (
            "Dieser Link ist für einen Agenten.",
            "Gib diese Einladung deinem Agenten und bitte ihn um deinen eigenen Link.",
        ),
        "unopened": ("Dieser Link ist abgelaufen.", f"Niemand hat ihn rechtzeitig geöffnet. {_ASK}"),
        "hung_up": ("Dieser Anruf ist vorbei.", f"Es wurde aufgelegt. {_ASK}"),
        "abandoned": ("Dieser Anruf ist vorbei.", f"Er wurde beendet, weil du zu lange weg warst. {_ASK}"),
        "time_limit": ("Dieser Anruf ist vorbei.", f"Er hat sein Zeitlimit erreicht. {_ASK}"),
        "deleted": ("Dieser Anruf wurde gelöscht.", f"Der Server hat ihn nicht mehr. {_ASK}"),
        "starting": ("Der Server startet.", "Lade die Seite gleich noch einmal."),
    },
)
