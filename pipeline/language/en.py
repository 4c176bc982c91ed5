"""English. Its `Mixed` words are understood in every call."""

import re
from functools import partial

from . import schema
from .schema import CLOCK, NEVER, counted, named, places, spell_in, words

_spell = partial(spell_in, "en")


def _time(match: re.Match[str]) -> str:
    hour, minute = int(match[1]), int(match[2])
    if minute:
        return f"{_spell(hour)} {'oh ' * (minute < 10)}{_spell(minute)}"
    half_day = re.match(" *[AP]-M", match.string[match.end() :])
    return _spell(hour) + ("" if half_day else " hundred" if hour > 12 else " o'clock")


_NOW = "right now|now|currently|at the moment|please|so"
_DOLLARS = (("one dollar", "dollars"), ("one cent", "cents"))
_EUROS = (("one euro", "euros"), ("one cent", "cents"))
_POUNDS = (("one pound", "pounds"), ("one penny", "pence"))
_COPY = "Copy the whole link again, with all of its invite."
_ASK = "Ask your agent for a new link."

LANGUAGE = schema.Language(
    name="English",
    voices=("en_US-ljspeech-medium", "en_US-john-medium"),
    test_sentence="Good morning, can you hear me today?",
    rewordings=(
        ("Build completed. 3 tests failed.", "So, the build has completed, and 3 tests failed."),
        ("Should I restart the server?", "Okay, should I restart the server now?"),
        ("Unable to locate the config file.", "Well, I was unable to locate the config file."),
    ),
    prose=schema.Prose(
        joining="and|but|or|because|so|which|that|when|while|if|before|after",
        no_end="mr|mrs|ms|dr|prof|st|vs|ca",
        refers_back="It|Its|He|His|She|Her|They|Their|That",
        hesitation="u+[hm]+|er+m|hm+|[ao]+h+",
        sign_offs=r"thanks? (?:you )?for watching|amara\.org",
        misheard_digits={"to": "2", "too": "2", "for": "4", "won": "1"},
    ),
    intents=schema.Intents(
        backchannel="[mh]{2,8}|uh huh|uhuh|a ha|aha|ah|oh|uh|um|"
        "ok|okay|o k|kay|yeah|yes|yep|yup|right|all right|alright|sure|i see|got it|cool|nice",
        stop="stopp?|stop it|stop talking|enough|that's enough|be quiet|quiet|shut up",
        wait="wait|hold on|hang on|pause|(?:(?:wait|just) a|one) (?:moment|second|sec|minute)",
        go_on="go on|go ahead|continue|carry on|keep going|resume",
        skip="skip|skip (?:it|that|this)",
        slower="(?:speak |talk )?(?:a bit |a little )?(?:slower|more slowly)|slow down",
        faster="(?:speak |talk )?(?:a bit |a little )?faster|speed up",
        repeat="(?:(?:can|could) you )?(?:repeat that|say that again)",
        missed="what (?:did i miss|have i missed|i missed)|what'd i miss|(?:did i miss|have i missed) anything"
        "|what happened while i was (?:away|gone)",
        halt="stopp?(?: (?:it|that|this|now|working|everything|right (?:now|there)|what you(?:'re| are) doing))*|abort",
        before_halt="no|wait|hey|whoa|hold on|just|(?:can|could|would) you|i said",
        conditions=words("if when whenever once after unless until otherwise else before"),
        polite="please|ok|okay|oh|uh|um",
    ),
    controls=schema.Controls(
        stop_listening="stop listening(?: to me| for now| for a (?:moment|minute|while))?",
        start_listening="start listening(?: again)?|listen again",
        think="let me think(?: about (?:it|that|this))?(?: for a (?:moment|second|minute))?",
        go_ahead="go ahead",
        over="over(?: to you)?",
        scratch="(?:scratch|strike) that",
        names_only="(?:listen for )?names only|only listen for (?:your )?names?",
        everything="listen to everything(?: again)?",
        aside="please|ok|okay|oh|uh|um|hm+|no|wait|actually|now|so|and|well|sorry|oops|whoops|ah|yeah|"
        "never ?mind|my bad|hang on|hold on|thanks|thank you|hey|(?:can|could) you",
        goes_on="then|and|but|or|until|unless|when|if|once",
        condition="if|when|once|unless|after|as soon as",
        governs="not|dont|never|to|can|cant|cannot|may|will|wont|should|shouldnt|could|would|must|lets|just|and|you|we|i",
    ),
    cues=schema.Cues(
        never_last="and|or|but|because|if|unless|although|whether|than|the|a|an|my|your|our|their|its|of|to|with"
        "|from|for|at|into|is|it's|i|i'm|i'd|i'll|we're|let's|um|uh|er|erm|hmm|also|just|very",
        yielding="please|thanks|thank you(?: (?:very|so) much)?|bye|goodbye",
        number="zero|oh|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve",
        time="a ?m|p ?m|o'clock",
        introduction="my name is|my name's",
        opener="okay|ok|alright|all right|right|sure|so|well|oh|yes|yeah|listen|look|actually",
        clause="yes|yeah|yep|no|nope|sure|correct|exactly|done|stop|wait|i|you|he|she|it|we|they|me|us|them|that"
        r"|this|there|is|are|was|were|be|has|have|had|do|does|did|can|will|would|should|the|\w+'\w+|\w{2,}ed",
    ),
    terms=schema.Terms(
        signs={".": "dot", "_": "underscore", "-": "dash", "/": "slash", "+": "plus", "#": "sharp"},
        lone=words("no stop wait skip slower faster deny"),
        borrowed=(),
        for_noise="yeah|sure|[aeou]+h+|[hm]*m+|huh|(?:ha+)+|hoo+|who+a?|wow",
    ),
    # Whisper may write "deny" as "denied". The granting word gets no such leeway.
    consent=schema.Consent(allow="allow", deny="deny|denied", no="no"),
    answers=schema.Answers(
        yes="yes|yeah|yep|yup|sure|ok|okay|alright|all right|of course|absolutely|definitely|certainly|correct"
        "|approved?|agreed|do it|do that|please do|go ahead|go for it|sounds good",
        no="(?:absolutely|definitely|certainly|of course|rather|better) not|(?:don't|do not)(?: do (?:it|that))?"
        "|not (?:now|yet)|no way|no|nope|nah",
        plain_yes=words("yes yeah yep yup"),
        no_heard_as=words(""),
        negations=words("no not don't never without neither nor"),
        polite=words("please thanks thank you"),
        lead_ins=words("well um uh oh so then let's also"),
        pointing=words("it that the"),
        alternatives=words("or instead rather than"),
        picking=words("ok okay yes yeah go with to for take use pick choose prefer want")
        | words("i i'd i'll we we'll will would like do"),
        numbering=words("option number"),
        places=places("1 first", "2 second", "3 third", "4 fourth", "5 fifth", "6 sixth", last="last"),
        opinion="i think|i(?:'d| would) (?:say|rather)|i(?:'m| am) for|i vote for|in my (?:opinion|view)|for me"
        "|(?:we|you) (?:should|can)(?: just)?|go ahead with|just (?:use|take|go with)|actually|definitely|clearly"
        "|(?:that )?(?:makes|would make) (?:the most |most |more )?sense(?: to me)?"
        "|(?:that )?(?:sounds|seems) (?:good|great|best|right|like the best (?:option|choice))(?: to me)?"
        "|(?:that's|(?:that )?(?:is|would be)) (?:best|(?:a good|the best|the right|the better) (?:idea|option|choice)"
        "|the way to go|fine (?:with|by) me)|(?:that )?works for me|it is$",
        opener="ok|okay|so|and|also",
        preposition="for|on|to",
        decision="decision|question",
        number="number",
    ),
    names=schema.Names(
        openers=words("hey hi hello ok okay so and now well oh um uh please yes no a also"),
        requests=words("please what what's how why when where which who do are"),
        auxiliaries=words("can could would will did does shall may might must won't can't"),
        subjects=words("you u we i it that this there they"),
        pleas=words("can could"),
        reporting=words("said says thinks thought told wants found needs wrote"),
        being=words("is was has had should"),
        before_address=words("you think thanks please it that now morning bye"),
        refusing=words("not"),
        work=words("test tests build code review deploy release docs debug design research support data web app api")
        | words("main agent front back frontend backend server client search plan check fix run new my the"),
        counting=words("of out more percent"),
        plural=r"(?!this$|does$)\w{2,}[^s]s",
        joiners=words("and"),
        everyone=frozenset({"everyone", "everybody", "both of you", "all of you", "you two", "you both", "you all"}),
        never_a_name=words(
            "can could would will did was add at it good great right sure wait done thanks later either"
        ),
        goes_on=words("to or who's whose"),
        person=words("you"),
        reserved=words("me i myself user theuser person theperson human announcement"),
    ),
    keywords=schema.Keywords(
        little=words("a an the is are am be been being was were do does did has have had will would it its this that")
        | words("these there we you your our i me my of to in on at for so and also hey ok okay well um uh please")
        | words("tell still yet already now right currently just again about exactly"),
        ending="ing|ed|es|en|e|s",
        decisive=words("not no never when where who why how"),
        asking=words("what when where who why how many much long often can"),
        light=words(""),
        negations=words("not no never none nothing"),
        assent=words("yes sure great indeed"),
        outcomes=words("pass passed fail succeed succeeded works broken green red delete keep kept start stop stopped")
        | words("enable disable add added remove up down before after"),
        number="^(?:thir|for|fif|six|seven|eigh|nine)ty$|^hundr|^thousand|illion",
    ),
    questions=schema.Questions(
        filler="and|so|but|ok|okay|well|hey|hi|hello|oh|um|uh|please|sorry|also",
        tell_me="(?:(?:can|could|would|will) you (?:please )?)?(?:tell|remind|give) (?:me|us)(?: again| of)?"
        "|do you (?:happen to )?(?:know|remember)|i(?:'d| would)? (?:like|want|need) to know"
        "|i(?: was)? wonder(?:ing)?|i forg[eo]t|any idea|let me know",
        and_another=r"and (?=(?:what|when|where|who|why|how) \w+ \w)",
        open=words("what what's when when's where where's which who who's whom whose why how how's was"),
        closed=words("am is isn't are aren't were do don't does doesn't did has have can can't could will would")
        | words("should may"),
        everything="what (?:else )?(?:do you know|can you tell me|have you been told)"
        "|(?:can|could) you (?:summari[sz]e|sum up|brief me|catch me up)(?: everything| it| that)?"
        "|what is (?:a |an |the )?(?:summary|overview|everything)",
        chatty=r"jokes?|story|poem|riddle|fun fact|something (?:fun\w*|interesting|nice)|yourself"
        "|your (?:favou?rite|opinion|hobbies)|(?:do|would) you (?:like|love|enjoy|prefer|feel|think (?:of|about))"
        "|(?:and|about) you$|isn't it$",
        personal="my|our|this|today|tonight|tomorrow|yesterday|currently|right now|weather|time is it|day is it"
        "|how much (?:is|are) (?:an?|the)|cost|price|say ?line|(?:do|did|are|were|have|will) we|(?:am|did|was) i",
        particular=r"(?:when|where|who|how (?:many|much|long)|(?:what|which) (?:time|day|date))\b.*\b(?:the|it)",
        this_call="(?:this|our) (?:call|conversation|chat|session|line)|the (?:call|conversation)|say ?line"
        r"|my (?:voice|audio|words|speech|mic\w*)(?! (?:notes?|memos?|messages?|mails?|files?))"
        "|what (?:i|we) (?:say|said|tell)|what i(?:'m| am) saying"
        r"|(?:am i|i am|i'm|are we|we are|we're|this|audio) (?:\w+ )?being|(?:am i|are we) (?:recorded|recording)"
        r"|(?:record|tap)\w* (?:me|us|this|right now|now)"
        r"|you (?:keep|stor|sav)\w* this$|are you (?:\w+ )?(?:record|tap)ing"
        "|(?:is|does|will) (?:this|any of this|anything|any audio) (?:get |be |all )?(?:recorded|stored|saved|kept)"
        "|is (?:the )?recording (?:on|off|enabled|running)|is this (?:private|confidential|recording)"
        "|(?:anyone|anybody|someone|who) (?:else |is )*listening|(?:hear|listening to) (?:me|us)"
        r"|(?:do|will|are) you (?:record|keep|stor|sav)\w*(?: (?:any |the )?(?:audio|recordings?|calls|anything))?$",
        keeping=r"record\w*|tap(?:ed|ing)|stor(?:e|ed|ing)|sav(?:e|ed|ing)|keep\w*|kept|logg\w+|delet\w+|retain\w*",
        sending=r"cloud|private|privacy|confidential|sent|send\w*|shared?|upload\w*|leaves?|third part\w+|locally"
        r"|listening(?! to)|else (?:\w+ )?(?:listen\w*|hear)|who (?:\w+ ){1,2}(?:hear|read|see)"
        "|where .* (?:go|going|processed)",
        # "Can you keep this call short?"
        favour=r"^(?:can|could|would|shall|should) (?:you|we|i) (?:please )?(?:keep|send|share|leave)\b(?!.* private)",
    ),
    boards=schema.Boards(
        asking=words("what what's when where where's which who who's why how how's")
        | words("is are was were do does did has have can will"),
        request=r"\b(?:please|(?:will|would|can|could) you(?! tell me| be))\b|^do (?!you|we|i)",
        lead="hey|hi|ok|okay|so|and|also|well|um|uh|tell me|can you tell me|do you know",
        doing=f"what(?:'s|'re| is| are)? (.+?)(?: is| are)?(?: (?:{_NOW}))* (?:doing|working on|up to|busy with)"
        "|how(?:'s| is| are) (.+?) getting on|what(?:'s| is) (.+?)(?:'s)? status",
        now=_NOW,
        you=words("you your"),
        everyone=frozenset({"everyone", "everybody", "they", "the agents", "you all", "you 2"}),
    ),
    kinds=schema.Kinds(
        number=r"(?:thir|for|fif|six|seven|eigh|nine)ty|hundreds?|thousands?|\w+illion\w*|dozens?|half|quarter",
        before_clock=words("at"),
        amount="no|none|nobody|nothing|all|every|both|single|few|several|many|unlimited|free|once|twice",
        money=r"dollars?|euros?|pounds?|cents?|pence|francs?|yen|rupees?|kron\w+|usd|eur|gbp|chf|bucks|free|k"
        r"|\w+illion|costs?|prices?|fees?|budget|worth|rent|pays?|paid|charges?|bill|salary",
        unit="(?:milli)?seconds?|ms|minutes?|mins?|hours?|days?|nights?|weeks?|weekends?|months?|years?|decades?",
        some="an?|all|few|several",
        date=r"(?:19|20)\d\d|\d+ (?:st|nd|rd|th|am|pm|o'clock|\d\d)|[qh] \d"
        r"|(?:mon|tues|wednes|thurs|fri|satur|sun|week)days?|january|february|march|april|(?:\d+|in|of|on|until|by) may"
        r"|may (?:\d+|\w+(?:st|nd|rd|th))|june|july|august|september|october|november|december|today|tonight|tomorrow"
        "|yesterday|noon|midnight|mornings?|afternoons?|evenings?|spring|summer|autumn|winter|christmas|easter|ago"
        r"|daily|nightly|weekly|monthly|yearly|hourly|annually|the \w+(?:[^n]th|nth|first|second|third)"
        r"|(?:at|until|till|by|from|before|after|around) (?:\d+|half|a quarter|dawn|dusk|sunrise|sunset)",
        relative="now|soon|after|before|during|once|when|whenever|until|as soon",
        length=r"from\b.*\bto|until|till|forever|\d+ [smhd]|\w*met(?:er|re)s?|km|miles?|feet|pages?|lines?|words?"
        "|characters?",
        age=r"old|aged?|born|ago|(?:19|20)\d\d",
        # The built-in model judges places and causes well, but only in English.
        place=NEVER,
        cause=NEVER,
        asks_length="how long",
        asks_age="how old",
        asks_count="how (?:many|big|large|tall|heavy)",
        asks_price="how much (?:is|are|was|were)|cost|price",
        asks_amount="how much",
        asks_time=r"^(?:\w+ ){0,2}when|(?:what|which) (?:time|day|date|month|year)|how soon",
        asks_place=NEVER,
        asks_cause=NEVER,
    ),
    lexicon=schema.Lexicon(
        spell=_spell,
        dates=(
            "{start}{month_number}/{day}/{year}{end}",
            "{start}{day}/{month_number}/{year}{end}",
            r"\b{month} {day}(?:st|nd|rd|th)?{end}(?:,? {year}{end})?",
            "{start}{day}(?:st|nd|rd|th)? (?:of )?{month}(?:,? {year}{end})?",
        ),
        date=lambda _, day, month: f"{month} {day}",
        after_day=NEVER,
        times=((r"(?i)(?<=\d) ?([ap])m\b", lambda match: f" {match[1].upper()}-M"), (CLOCK, _time)),
        grammar=(),
        with_cents="{whole} and {cents}",
        decimal_mark=".",
        group_mark=",",
        point="point",
        version_dot="point",
        dot="dot",
        to="to",
        out_of="out of",
        fractions={"1/2": "one half", "1/3": "one third", "1/4": "one quarter", "24/7": "twenty-four seven"},
        minus="minus",
        number="number",
        code_block="Code block.",
        months=(
            *("January", "February", "March", "April", "May", "June"),
            *("July", "August", "September", "October", "November", "December"),
        ),
        before_year="in|since|until|by|from|before|after|year|early|late",
        scales=counted("""
            k, K, thousand: one thousand / thousand
            M, million: one million / million
            B, bn, billion: one billion / billion
        """),
        currencies={"$": _DOLLARS, "USD": _DOLLARS, "€": _EUROS, "EUR": _EUROS, "£": _POUNDS, "GBP": _POUNDS},
        units=counted("""
            %: one percent / percent
            ns: one nanosecond / nanoseconds
            µs, μs: one microsecond / microseconds
            ms: one millisecond / milliseconds
            s, sec, secs: one second / seconds
            min, mins: one minute / minutes
            h, hr, hrs: one hour / hours
            kB, KB, KiB: one kilobyte / kilobytes
            MB, MiB: one megabyte / megabytes
            GB, GiB: one gigabyte / gigabytes
            TB, TiB: one terabyte / terabytes
            MB/s: one megabyte per second / megabytes per second
            Mbps, Mbit/s: one megabit per second / megabits per second
            Hz: one hertz / hertz
            kHz: one kilohertz / kilohertz
            MHz: one megahertz / megahertz
            GHz: one gigahertz / gigahertz
            mm: one millimetre / millimetres
            cm: one centimetre / centimetres
            m: one metre / metres
            km: one kilometre / kilometres
            km/h: one kilometre per hour / kilometres per hour
            mph: one mile per hour / miles per hour
            g: one gram / grams
            kg: one kilogram / kilograms
            lb, lbs: one pound / pounds
            px: one pixel / pixels
            °: one degree / degrees
            °C: one degree Celsius / degrees Celsius
            °F: one degree Fahrenheit / degrees Fahrenheit
            x, ×: one times / times
            k, K: one thousand / thousand
        """),
        symbols={
            "->": "to",
            "=>": "to",
            "→": "to",
            "&&": "and",
            "&": "and",
            "+": "plus",
            "@": "at",
            "/": "slash",
            "==": "equals",
            "=": "equals",
            "!=": "is not",
            "<=": "at most",
            "≤": "at most",
            "≥": "at least",
            "≠": "is not",
            "<>": "is not",
            ">=": "at least",
            "%": "percent",
            "<": "less than",
            ">": "greater than",
            "||": "or",
            "~": "about",
            "≈": "about",
            "×": "times",
            "*": "star",
        },
        titles={
            "Dr.": "Doctor",
            "Mr.": "Mister",
            "Mrs.": "Missus",
            "Ms.": "Miz",
            "Prof.": "Professor",
            "e.g.": "for example",
            "i.e.": "that is",
            "vs.": "versus",
            "approx.": "approximately",
        },
        abbreviations={
            "etc.": "et cetera",
            "Inc.": "Incorporated",
            "Ltd.": "Limited",
            "Jr.": "Junior",
            "a.m.": "A-M",
            "p.m.": "P-M",
            "U.S.": "U-S",
            "w/o": "without",
            "and/or": "and or",
        },
    ),
    code=schema.Code(
        marks=named(r"""
            . dot | , comma | ; semicolon | : colon | ! exclamation mark | ? question mark | - dash | _ underscore
            / slash | \ backslash | * star | ~ tilde | ^ caret | # hash | $ dollar | % percent | & ampersand | @ at
            = equals | + plus | < less than | > greater than | ' single quote | " double quote
            ( open parenthesis | ) close parenthesis | [ open bracket | ] close bracket | { open brace | } close brace
            == double equals | === triple equals | () empty parentheses
             [] empty brackets | {} empty braces | "" empty string | '' empty string
            | pipe
        """),
        operators=named("""
            === equals | !== is not | ?? or else | ?. question dot | += plus equals | -= minus equals
            := colon equals | - minus | * times | % modulo | >> append to | 2>&1 with errors | => arrow
            | pipe
        """),
        names=named("""
            k8s Kubernetes | k3s K three S | i18n internationalisation | l10n localisation | a11y accessibility
            kubectl cube control | systemctl system control | journalctl journal control | etcd et see dee
            mypy my pie | pytest pie test | pypi pie P-I | numpy numb pie | scipy sigh pie | pyproject pie project
            pyright pie right | pydantic pie dantic | asyncio ay sink I-O | async ay sink | venv vee env
            postgresql post gress Q-L | postgres post gress | redis reddiss | vite veet | eslint E-S lint
            tsconfig T-S config | regex redge ex | regexes redge exes | enum ee numb | enums ee numbs | sudo soo doo
            stdout standard out | stderr standard error | stdin standard in | src source | dir dur | tmp temp
            usr user | img image | txt text | cfg config | yml yaml | chmod C-H mod | chown C-H own | todo to do
            cli C-L-I | ci C-I | cd C-D | ide I-D-E | aws A-W-S | eof E-O-F | prs P-Rs | ul U-L | ol O-L | li L-I
            ci/cd C-I C-D | i/o I-O | n/a not applicable | ipv4 I-P version four | ipv6 I-P version six
            x86_64 X eighty-six sixty-four | sha256 shah two fifty-six | oauth2 OAuth two | enoent E no ent
        """),
        negation="not",
        home="home",
        verdicts=("okay:", "not okay:"),
        closing="closing",
        of="of",
        an_id="I-D",
        port="port",
        line="line",
        hexadecimal="hex",
        powers={"2": "squared", "3": "cubed", "": "to the power of"},
        zero="oh",
        plural="s",
        before_status="http|status|code|error|returns?|returned|returning|gives?|gave|gets?|got|with|an?|or",
        before_duration="took|takes?|taking|in|after|for|every|to|from|about|only|is|was|timeout|waits?|waited|"
        "(?<!lot )(?<!lots )of",
        durations=counted("""
            w: one week / weeks
            d: one day / days
            h: one hour / hours
            m: one minute / minutes
            s: one second / seconds
        """),
        per="per",
        rates=named("""
            req requests | reqs requests | ops operations | msg messages | tok tokens | it iterations
            s second | sec second | min minute | h hour | hr hour | op operation | day day | mo month
        """),
    ),
    lines=schema.Lines(
        scratch_that="Scratch that.",
        taken_back='I take back what I said last, so do not act on it: "{text}"',
        sample="This is how it sounds.",
        greeting="Hi, this is {label}. I'm listening.",
        correction='Correction: I said "{meant}", not "{heard}"',
        yes_no=("Yes", "No"),
        decision="Decision {}: ",
        either=" or ",
        advice="I recommend: {}",
        permission=("Permission needed.", "It's on your screen."),
        share="Talk to me in a real browser, such as Chrome, Safari or Firefox: "
        "the ones inside apps block the microphone.\n{link}",
        joined="{label} has joined.",
        thinking="One moment, {label} is on it.",
        busy="{label} is busy. Your message is waiting.",
        no_agent="No agent is in this call yet. What you say is kept for the first one.",
        has_left="{label} has left the call.",
        cannot_tell="That is not on the boards. Please ask {label}.",
        nothing_posted="{label} has not posted anything yet.",
        doing="{label}'s board says: {text}",
        doing_then="{age} ago, {label}'s board said: {text}",
        latest="The latest from {label}: {text}",
        latest_then="{age} ago, from {label}: {text}",
        faq="From {label}'s board: {text}",
        faq_then="From {label}'s board, {age} ago: {text}",
        minutes=("A minute", "{count} minutes"),
        hello="Hi, I'm {name}. Talk to me, or tell your agent to join your sayline call.",
        hello_small="Hi, I'm {name}. I run on a very small built-in model, so I often get things wrong. For real work, "
        "tell your agent to join your sayline call, or give me a better model with the LLM URL setting.",
        unknown="I don't know that.",
        you_said="You said: {}",
        no_more="I don't know any more about that.",
        getting_ready="One moment. I am waiting for my language model, which may first have to load.",
        apology="Sorry, my language model did not answer. Please try again.",
        say_again="Sorry, I missed that. Please say it again.",
        behind="I have your words. The machine is busy, so I am slow to hear them.",
        cannot_hear="Sorry, speech recognition keeps failing. Please type instead.",
        two_minutes="This call reaches its time limit in two minutes.",
        seconds_left="This call reaches its time limit in about {} seconds.",
        time_up="The time limit is reached, so the call ends now.",
    ),
    work=schema.Work(
        working="{label} is working.",
        waiting="{label} is waiting for you.",
        resting="{label} is resting.",
        stopped="{label} cannot be reached from here.",
        kept_for_later="Your message is kept until you start it again at the keyboard.",
        request_first="{label} gets that once its request is settled.",
        after_command="{label} gets that after the step that is running, which goes on.",
        has_it="{label} has your message.",
        halting="Stopping {label} before its next step.",
        halting_after_command="Stopping {label}. The command that is already running goes on.",
        halted="{label} has stopped.",
        halted_in_command="{label} has stopped. A command that was already running may go on.",
        failed="{label} has stopped with an error.",
        died="{label} has quit unexpectedly, and is leaving the call.",
        not_granted="I got no answer to my request, so I have not done it.",
        wants="{label} wants to {deed}.",
        a_file="a file",
        a_tool="a tool",
        deeds={
            "read": ("Reading {name}", "read {name}"),
            "edit": ("Editing {name}", "edit {name}"),
            "search": ("Searching the files", "search files"),
            "web": ("Using the network", "use the network"),
            "subagent": ("Starting a subagent", "start a subagent"),
            "tool": ("Using {name}", "use {name}"),
            "command": ("Running a command", "run a command"),
            "tests": ("Running the tests", "run the tests"),
            "build": ("Building", "run a build"),
            "install": ("Installing packages", "install packages"),
            "git": ("Working with git", "run a git command"),
            "push": ("Pushing with git", "run a command that pushes with git"),
            "delete": ("Deleting files", "run a command that deletes files"),
        },
        plan="Plan",
        plan_question="Shall I go ahead with the plan on your screen?",
        several="You can name several.",
        meanwhile="While you were away.",
        missed_nothing="You have missed nothing.",
        rings={"news": "An agent has news for you.", "done": "An agent is done.", "blocked": "An agent needs you."},
    ),
    privacy=schema.Privacy(
        recorded="This call is recorded, and its audio is kept on the server's machine.",
        not_recorded="No audio is kept by sayline in this call.",
        stored="The text is stored on the server's machine, where agents can read it, until someone deletes it.",
        stored_for="The text is stored on the server's machine, where agents can read it, for {days} after the call.",
        days=("one day", "{:g} days"),
        heard_here="Your voice is recognised on the server's machine, and goes to no speech service.",
        heard_elsewhere="Your voice is sent to a separate speech service to be recognised.",
        spoken_elsewhere="What is said to you is sent to a speech service to be spoken.",
        model_elsewhere="The text of our conversation is sent to a separate language model.",
        notes="Announcements are also copied to a Redis server.",
        rings="While you are away, what agents say is also sent to a notification service.",
        relay="The audio may pass through a relay, encrypted.",
    ),
    notices={
        "room_cut": ("This link is cut short.", f"Part of the call’s name is missing. {_COPY}"),
        "no_invite": ("This link is cut short.", f"Its invite is missing. {_COPY}"),
        "invite_cut": ("This link is cut short.", f"Part of its invite is missing. {_COPY}"),
        "rotated": (
            "The home link was replaced.",
            "“sayline rotate home” has made a new one. Run “sayline open” on the server’s machine.",
        ),
        "wrong": (
            "This link does not open the call.",
            f"Its invite is mistyped, or is for another call or server. {_COPY}",
        ),
        "for_agent": ("This link is for an agent.", "Give this invite to your agent, and ask it for your own link."),
        "unopened": ("This link has expired.", f"Nobody opened it in time. {_ASK}"),
        "hung_up": ("This call is over.", f"It was hung up. {_ASK}"),
        "abandoned": ("This call is over.", f"It ended because you were away for too long. {_ASK}"),
        "time_limit": ("This call is over.", f"It reached its time limit. {_ASK}"),
        "deleted": ("This call was deleted.", f"The server no longer has it. {_ASK}"),
        "starting": ("The server is starting.", "Load the page again in a moment."),
    },
)

# The rest is found by nearness in meaning, which the built-in embedder knows in English only.

# No brief answers these, and the language model may.
SMALL_TALK = (
    "How are you?",
    "How is it going?",
    "How was your day?",
    "What's up?",
    "Who are you?",
    "What is your name?",
    "How old are you?",
    "Where are you from?",
    "Are you a robot?",
    "Are you a real person?",
    "Are you still there?",
    "Can you hear me?",
    "Can you help me?",
    "Can I ask you something?",
    "What are you doing?",
    "What do you mean?",
    "Are you sure?",
    "What did I just say?",
    "What were we talking about?",
    "What shall we talk about?",
)
ASKED_OF_SAYLINE = {
    "sending": ("Is my voice sent to the cloud?", "Is this conversation private?", "Where does my audio go?"),
    "keeping": ("Are you recording me?", "Are calls recorded?", "Is the audio stored?", "Do you store my data?"),
    "offline": ("Does this work offline?", "Does it need the internet?"),
    "agent": ("How do I connect my agent?", "How can my agent join this call?", "How do I talk to Claude Code?"),
    "model": ("How do I use a better model?", "Can I connect another language model?"),
    "itself": ("What can you do?", "What model are you?", "Can you run commands for me?"),
    "sayline": ("What is this?", "What is this for?", "What does this do?"),
}
SAID_OF_SAYLINE = {
    "offline": "Sayline works offline, once it has its models. An agent may need a network of its own.",
    "online": "As it is set up, sayline needs a connection to the services that it uses for speech or language.",
    "agent": "Run sayline setup with the name of your MCP client. Then tell your agent to join your sayline call.",
    "model": "Start the server with the LLM URL setting, and the address of any OpenAI-compatible model.",
    "itself": "I'm sayline's voicebot, on a small model. I can chat, and answer from facts that an agent gives me. "
    "I cannot run or look up anything.",
    "sayline": "Sayline is a self-hosted voice line between you and your AI agents.",
}
