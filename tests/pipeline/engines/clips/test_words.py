"""The words of the adapter's results are timed from the start of the stream."""

import pytest

from sayline.pipeline.engines.protocols import WINDOW_S, Transcript, Word
from tests.pipeline.engines.clips.test_passes import skipping
from tests.pipeline.listening.test_turns import Room

# The room rounds each word's 0.3 s to whole windows.
WORD_S = 9 * WINDOW_S


def final_words(room):
    """Of the result for the pause that begins now."""
    room.pause(0.1)
    while room.pending:
        request = room.pending.pop(0)
        said = [word for word in room.tape[request.start : request.end] if word]
        room.recogniser.recognised(request, room.recognise(said), room.now)
    result = room.recogniser.poll(room.now)
    assert result.final and result.text == " ".join(word.text for word in result.words)
    return result.words


def test_without_times_from_the_model_the_words_share_the_voiced_windows():
    room = Room(patience=4.0)
    room.recognise = lambda words: Transcript(" ".join(words), confidence=0.7)
    room.pause(3.2), room.speak("Keep"), room.pause(0.64), room.speak("this")
    keep, this = final_words(room)
    assert (keep.start_s, keep.end_s) == pytest.approx((3.2, 3.2 + WORD_S))
    assert (this.start_s, this.end_s) == pytest.approx((3.84 + WORD_S, 3.84 + 2 * WORD_S))
    assert keep.confidence == this.confidence == 0.7


def test_a_models_own_times_and_confidence_are_kept():
    room = Room()
    room.recognise = lambda _: Transcript("Keep it.", words=(Word("Keep", 0.3, 0.7, 0.9), Word("it.", 0.75, 0.9, 0.5)))
    room.pause(3.2), room.speak("Keep it.")
    words, clip_s = final_words(room), room.requests[-1].start * WINDOW_S
    assert clip_s > 2
    assert words == (Word("Keep", clip_s + 0.3, clip_s + 0.7, 0.9), Word("it.", clip_s + 0.75, clip_s + 0.9, 0.5))


@pytest.mark.parametrize("skipped", ["Check the staging server.", "Leave production alone."])
def test_words_that_were_put_back_have_times_too(skipped):
    room = Room(patience=4.0)
    room.recognise = skipping(skipped)
    room.speak("Check the staging server."), room.pause(0.45), room.speak("Leave production alone.")
    words = final_words(room)
    assert " ".join(word.text for word in words) == "Check the staging server. Leave production alone."
    times = [at for word in words for at in (word.start_s, word.end_s)]
    assert times == sorted(times) and times[-1] == pytest.approx(room.now - 3 * WINDOW_S)
