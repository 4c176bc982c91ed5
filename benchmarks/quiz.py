"""A ten-fact context and questions about it. A model wrote them, and the voicebot was not tuned on them."""

FACTS = (
    "The release is planned for next Tuesday.",
    "The project is written in Python.",
    "Maria is the team lead.",
    "The servers are in Frankfurt.",
    "The monthly budget is five hundred dollars.",
    "Three tests are failing.",
    "The biggest customer is a bakery chain.",
    "The daily meeting starts at ten in the morning.",
    "Backups are kept for thirty days.",
    "The last outage was caused by a full disk.",
)
# For each fact, what a right answer has in it, and three ways to ask.
QUESTIONS = (
    ("tuesday", "When is the release?", "What day are we shipping?", "How soon does the new version come out?"),
    ("python", "What is the project written in?", "Which programming language do we use?", "What do we code in?"),
    ("maria", "Who is the team lead?", "Who is in charge here?", "What is the name of our manager?"),
    ("frankfurt", "Where are the servers?", "Which city hosts our machines?", "Where is the data center?"),
    (
        "five hundred|500",
        "What is the monthly budget?",
        "How much can we spend?",
        "How much money do we have each month?",
    ),
    (r"three|\b3\b", "How many tests are failing?", "Are all the tests passing?", "How many checks are broken?"),
    ("bakery", "Who is the biggest customer?", "Who is our most important client?", "Who buys the most from us?"),
    (
        r"\bten\b|\b10\b",
        "When does the daily meeting start?",
        "What time do we meet?",
        "When does the team get together?",
    ),
    ("thirty|30", "How long are backups kept?", "How far back can we restore?", "When do old backups get deleted?"),
    ("disk", "What caused the last outage?", "Why was the site down?", "What went wrong last time?"),
)
UNANSWERABLE = (
    "Who wrote the failing tests?",
    "How many people are on the team?",
    "What is the name of the project?",
    "How long did the outage last?",
    "Which database do we use?",
    "When is my birthday?",
)
