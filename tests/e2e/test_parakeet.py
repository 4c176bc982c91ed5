"""The default recogniser, in real calls. All the speech here is synthetic."""

import asyncio
import copy
import os
import socket
import subprocess
from functools import cache

import numpy as np
import pytest
from playwright.async_api import expect

from sayline.benchmarks.corpus import spoken
from sayline.cli.settings import Settings
from sayline.pipeline.engines import download
from sayline.pipeline.engines.cache import PARAKEET
from sayline.pipeline.engines.parakeet.model import Parakeet
from sayline.pipeline.engines.protocols import Hints
from sayline.pipeline.engines.spelling import all_terms, respelled
from sayline.pipeline.engines.voicing import DOUBTFUL_BELOW
from tests.e2e.rig import (
    AGENT_VOICE,
    PERSON_VOICE,
    SAYLINE,
    STORE,
    call,
    clean_environment,
    join,
    plain,
    serving,
    silence,
    speech,
    voice,
    worker,
)
from tests.e2e.visit import PUPPET, visiting

CHILDREN = "Die Kinder spielen im Garten und die Sonne scheint."
QUIET = "--bridging=false", "--llm=false", f"--voice=de={AGENT_VOICE}"


@pytest.fixture(scope="module")
def default_server(tmp_path_factory):
    STORE.parakeet()
    with serving(tmp_path_factory.mktemp("parakeet"), *QUIET, SAYLINE_RECOGNISER="") as running:
        yield running
    assert "Traceback" not in running.log and "Whisper" not in running.log


@pytest.fixture(scope="module")
def model():
    return Parakeet(STORE.parakeet())


@cache
def german(text):
    """There is no German voice to be had everywhere, so an English one gets German phonemes."""
    speaker = copy.copy(voice(PERSON_VOICE))
    speaker._config = copy.copy(speaker._config)
    speaker._config.espeak_voice = "de"
    return spoken(speaker, text)


def transcript(model, pcm, *terms, lang="en"):
    return list(model.recognise(np.concatenate([silence(0.3), pcm, silence(0.15)]), Hints(lang, terms)))[-1]


async def test_the_home_call_hears_a_developers_terms_unasked_and_learns_from_a_correction(default_server, tmp_path):
    """The voice would read "Redis" and "nginx" as no developer does. "mypy" sounds just like "my Pi"."""
    async with visiting(default_server, tmp_path, PUPPET, home=True) as visit:
        await visit.start()
        agent, page = await join(visit.tools, label="Claude"), visit.page
        await visit.speak(
            speech("Claude, restart the Reddis server and engine X, and then run the tests again please.", AGENT_VOICE)
        )
        text = (await agent.hears("again please"))["text"]
        assert all(term in text for term in ("Claude", "Redis", "nginx")), text

        await agent.receipt(await agent.say("Done."))
        await visit.speak(question := speech("Can you ask Kathrynne about the release?"))
        heard = (await agent.hears("about the release"))["text"]
        await visit.button("Correct what was heard").last.click()
        await expect(page.get_by_label("What you said")).to_have_value(heard)
        await visit.assert_accessible()
        await page.get_by_label("What you said").fill(meant := "Can you ask Kathrynne about the release?")
        await page.keyboard.press("Enter")
        assert (await agent.next())["corrects"] == {"heard": heard, "meant": meant}
        await expect(page.locator("li.person").last).to_contain_text(f"{meant}corrected · learned Kathrynne")

        await visit.speak(question)
        assert (await agent.hears("about the release"))["text"] == meant

        await page.locator("#open-settings").click()
        await visit.button("Vocabulary").click()
        await page.keyboard.type("<b>Zod</b>, k9s = canines\n")
        await expect(page.locator("#terms li")).to_have_text(["<b>Zod</b>", "k9s = canines", "Kathrynne"])
        await visit.assert_accessible()
        await visit.button("Remove Kathrynne").click()
        await page.get_by_label("New terms").fill(too_long := "word " * 20)
        await visit.button("Add").click()
        await expect(page.locator("#vocabulary-fault")).to_contain_text("too long for one term")
        await expect(page.get_by_label("New terms")).to_have_value(too_long)
        await expect(page.locator("#terms li")).to_have_count(2)


async def test_german_in_an_english_call_comes_out_as_german(default_server):
    async with call(default_server) as (caller, agent):
        caller.speak(german(CHILDREN))
        assert "kinder spielen im" in plain((await agent.hears("sonne scheint"))["text"])


@pytest.mark.parametrize("term", ["commit", "pull request"])
def test_english_terms_stay_whole_in_german(model, term):
    parts = german("Das haben wir nicht im"), speech(term), german("gefunden, sondern im")
    heard = transcript(model, np.concatenate([*parts, speech("code review.")]), lang="de").text
    assert plain(heard) == f"das haben wir nicht im {term} gefunden sondern im code review"


def test_words_have_their_times_and_the_work_comes_in_many_steps(model):
    first, second = speech("Check the staging server."), speech("Leave production alone.")
    steps = list(model.recognise(np.concatenate([silence(1), first, silence(1), second, silence(0.2)]), Hints("en")))
    words = {plain(word.text): word for word in steps[-1].words}
    assert " ".join(words) == "check the staging server leave production alone"
    assert words["server"].end_s == pytest.approx(1 + len(first) / 16000, abs=0.25)
    assert words["production"].start_s == pytest.approx(2.3 + len(first) / 16000, abs=0.25)
    assert len(steps) > 20 and not any(steps[:-1]) and steps[-1].confidence > DOUBTFUL_BELOW


@pytest.mark.parametrize("name", [AGENT_VOICE, PERSON_VOICE])
def test_a_short_word_stays_in_the_calls_script_and_no_other_is_a_sure_allow(model, name):
    for word in "Stop.", "No.", "Da.", "Nyet.", "Okay.", "Hello.", "Below.", "Aloud.":
        heard = transcript(model, speech(word, name), "allow", "yes")
        assert all(ord(char) < 0x250 for char in heard.text)
        assert plain(heard.text) not in ("allow", "yes") or heard.doubtful


@pytest.mark.parametrize("name", [AGENT_VOICE, PERSON_VOICE])
def test_a_vocabulary_changes_no_meaning(model, name):
    terms = "yes please", "install", "Deploy", "approved thanks"
    for text in "Guess please.", "Uninstall the package.", "Now redeploy the service.", "Read me the last error.":
        assert plain(transcript(model, speech(text, name), *terms).text) == plain(
            transcript(model, speech(text, name)).text
        )


@pytest.mark.parametrize("samples", [1, 512, 30 * 16000])
def test_the_shortest_and_the_longest_clip_give_no_sure_word_for_a_hiss(model, samples):
    hiss = np.random.default_rng(0).normal(0, 0.01, samples).astype(np.float32)
    assert list(model.recognise(hiss, Hints("en")))[-1].confidence < DOUBTFUL_BELOW


async def test_a_worker_recognises_with_it_and_with_the_calls_vocabulary(tmp_path):
    STORE.parakeet()
    with worker(tmp_path, SAYLINE_RECOGNISER="") as flags, serving(tmp_path, *QUIET[:2], *flags) as server:
        async with call(server, vocabulary=["Kathrynne"]) as (caller, agent):
            caller.speak(german(CHILDREN))
            await agent.hears("sonne scheint")
            caller.speak(speech("Can you ask Kathrynne about the release?"))
            assert "Kathrynne" in (await agent.hears("about the release"))["text"]


async def test_the_first_call_does_not_wait_for_the_download_and_the_page_and_doctor_tell_how_far_it_is(tmp_path):
    (cache_dir := tmp_path / "cache").mkdir()
    for folder in Settings().cache_dir.glob("*.v?"):
        if "parakeet" not in folder.name:
            os.symlink(folder, cache_dir / folder.name)
    (source := cache_dir / f"{STORE.parakeet().name}.source").mkdir()
    with (source / "model.safetensors").open("wb") as file:
        file.truncate(PARAKEET.size // 2)
    flags = *QUIET, f"--cache-dir={cache_dir}"
    # It takes the request, and never answers.
    with socket.create_server(("127.0.0.1", 0)) as hub:
        hanging = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}", "HF_HUB_DOWNLOAD_TIMEOUT": "300"}
        with serving(tmp_path, *flags, SAYLINE_RECOGNISER="", **hanging) as server:
            async with visiting(server, tmp_path, PUPPET) as visit:
                await visit.start()
                agent = await visit.join()
                await expect(visit.page.locator("#upgrade")).to_contain_text("49%")
                await visit.speak(speech("Can you start the server again?"))
                await agent.hears("start the server again")
                # A hub that is too slow for a start is not too slow for this.
                await asyncio.sleep(download.reach_within_s)
                await expect(visit.page.locator("#upgrade")).to_contain_text("49%")
            doctor = [*SAYLINE, "doctor", *flags, f"--data-dir={server.data_dir}"]
            told = subprocess.run(doctor, env=clean_environment(SAYLINE_RECOGNISER=""), capture_output=True, text=True)
            assert "1255 of 2509 MB" in told.stdout and "Nothing to mend" in told.stdout
    assert server.process.returncode == 0


def test_a_developers_terms_come_out_as_written_unasked(model):
    said = "Claude, restart the Reddis server and engine X, and then run my pie again please."
    text = respelled(transcript(model, speech(said, AGENT_VOICE)), all_terms(Hints("en")), "en").text
    assert all(term in text for term in ("Claude", "Redis", "nginx", "mypy")), text
