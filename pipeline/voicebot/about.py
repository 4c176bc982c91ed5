"""What a newcomer asks first. The built-in model knows nothing of sayline, and would make up the answers."""

# Of cosines: only the same question in other words comes so near.
SAME_QUESTION = 0.62

_ANSWERS = {
    "Unless a speech service was set up, your voice is recognised on this machine and goes to no cloud.": (
        "Is my voice sent to the cloud?",
        "Is this conversation private?",
        "Where does my audio go?",
        "Does this work offline?",
    ),
    "No audio is kept. The text of a call is stored on the server's machine.": ("Are you recording me?",),
    "Add the line that the server printed to your MCP client. Then tell your agent to join your sayline call.": (
        "How do I connect my agent?",
        "How can my agent join this call?",
        "How do I talk to Claude Code?",
    ),
    "Start the server with the LLM URL setting, and the address of any OpenAI-compatible model.": (
        "How do I use a better model?",
        "Can I connect another language model?",
    ),
    "I'm sayline's voicebot, on a very small model. I can chat, and answer from facts that an agent gives me. "
    "I cannot run or look up anything.": ("What can you do?", "What model are you?", "Can you run commands for me?"),
    "Sayline is a voice line between you and your AI agents, which runs on your own machine.": ("What is sayline?",),
}
ABOUT = {question: answer for answer, questions in _ANSWERS.items() for question in questions}
