"""Keeps a model's reasoning out of what it says.

Most servers send it in a field of its own, or between tags. But some chat templates supply the opening tag, and then it
reads like an answer until it is closed. Only a whole reply shows that a model does not do that.
"""

import re
from typing import Literal

_TAG = re.compile(r"<(/?)(?:think|thinking|thought)>|\[(/?)THINK\]")
_MAY_BECOME_A_TAG = re.compile(r"[<\[]/?[A-Za-z]{0,8}\Z")

Habit = Literal["unknown", "tagged or none", "untagged"]


class Reasoning:
    """Of one reply."""

    def __init__(self, habit: Habit) -> None:
        self.habit: Habit = habit
        """The model's, as far as it has shown it."""
        self._unread = self._held = ""
        self._is_in_doubt, self._is_inside = habit != "tagged or none", False

    def add(self, text: str) -> str:
        """What may be spoken now."""
        self._unread += text
        while tag := _TAG.search(self._unread):
            self._take(self._unread[: tag.start()])
            self._unread, opens = self._unread[tag.end() :], not (tag[1] or tag[2])
            if not (opens or self._is_inside):
                self.habit, self._held = "untagged", ""
            elif opens:
                self.came_apart()
            self._is_in_doubt, self._is_inside = False, opens
        begun = _MAY_BECOME_A_TAG.search(self._unread)
        clear = begun.start() if begun else len(self._unread)
        self._take(self._unread[:clear])
        self._unread = self._unread[clear:]
        return "" if self._is_in_doubt else self._release()

    def came_apart(self) -> None:
        """From the answer, in this reply."""
        self._is_in_doubt, self.habit = False, "tagged or none" if self.habit == "unknown" else self.habit

    def finish(self, cut_short: bool) -> str:
        if self._is_in_doubt and cut_short:
            return ""
        self._take(self._unread)
        if self._held:
            self.came_apart()
        return self._release()

    def _take(self, text: str) -> None:
        self._held += "" if self._is_inside else text

    def _release(self) -> str:
        held, self._held = self._held, ""
        return held
