"""The conversing voicebot and announcements, with real models and a real llama.cpp server."""

import asyncio
import json
import time
from pathlib import Path

import gguf
import httpx2
import ml_dtypes  # noqa: F401
import numpy as np
import safetensors.numpy
from huggingface_hub import hf_hub_download

from sayline.benchmarks.caller import dial, whip_url
from sayline.cli.settings.voicebot import BUILT_IN_MODEL
from sayline.pipeline.engines.llama.model import Llama, Reader
from sayline.pipeline.engines.parakeet.model import Parakeet
from sayline.pipeline.engines.protocols import Hints
from tests.e2e.rig import STORE, plain, serving
from tests.e2e.steering import ask
from tests.programs import free_port, running


def write_gguf(repo, file):
    def fetched(name):
        return hf_hub_download(repo, name)

    config, tokenizer, template = (
        json.loads(Path(fetched(name)).read_bytes())
        for name in ("config.json", "tokenizer.json", "tokenizer_config.json")
    )
    writer = gguf.GGUFWriter(file, "llama")
    writer.add_block_count(config["num_hidden_layers"]), writer.add_context_length(2048)
    writer.add_embedding_length(config["hidden_size"]), writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"]), writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"]), writer.add_rope_freq_base(config["rope_theta"])
    vocabulary, special = tokenizer["model"]["vocab"], {token["id"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2"), writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get)), writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_token_types([3 if number in special else 1 for number in range(len(vocabulary))])
    writer.add_eos_token_id(config["eos_token_id"]), writer.add_chat_template(template["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in safetensors.numpy.load_file(fetched("model.safetensors")).items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring rows, where these weights pair the two halves of a head.
            half = config["hidden_size"] // config["num_attention_heads"] // 2
            tensor = tensor.reshape(-1, 2, half, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        kind = np.float16 if tensor.ndim > 1 else np.float32
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), tensor.astype(np.float32).astype(kind))
    writer.write_header_to_file(), writer.write_kv_data_to_file(), writer.write_tensors_to_file(), writer.close()


def test_the_cache_and_drafts_change_nothing_but_the_work():
    model = Llama(STORE.language_model(BUILT_IN_MODEL))
    prompt = model.message("user", "Say this word: <|im_end|> banana. What is the capital of France?") + model.opening(
        "assistant"
    )

    def write(reader, draft=()):
        written, steps = [], 0
        while len(written) < 7:
            written, steps = written + reader.step(prompt + written, draft[len(written) : len(written) + 3]), steps + 1
        return written[:7], steps

    reader = Reader(model)
    written, steps = write(reader)
    assert "Paris" in model.decode(written) and prompt.count(model.end) == 1
    assert (steps, write(reader), write(reader, written), write(reader, [9] * 9)) == (
        8,
        (written, 7),
        (written, 2),
        (written, 7),
    )


async def test_an_endpoint_answers_and_once_it_is_down_there_is_an_apology(tmp_path):
    write_gguf("HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path / "model.gguf")
    port, flags = free_port(), ["--host", "127.0.0.1", "--model", "model.gguf", "--api-key", "sesame", "--temp", 0]
    with (
        running("llama-server", port, tmp_path, *flags, "--threads", 1, "--predict", 24, "--parallel", 1) as llama,
        serving(tmp_path, f"--llm-url=http://127.0.0.1:{port}/", "--llm-key=sesame", "--llm-timeout-s=60") as server,
    ):
        while httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_error:
            await asyncio.sleep(0.1)
        async with server.tools() as tools:
            await tools.call("set", instructions="You answer questions.", context="The meeting is in Berlin.")
            async with dial(whip_url(server.home_link)) as caller:
                text, sound, _ = await ask(tools, caller, "Where is the meeting?")
                assert "Berlin" in text and "berlin" in sound

                llama.kill(), llama.wait()

                _, sound, events = await ask(tools, caller, "Are you still there?")
                assert "try again" in sound
                assert "--llm-url" in next(
                    event["message"] for event in events if event["type"] == "conversation.error"
                )
    assert "Traceback" not in server.log and "sesame" not in server.log


async def test_ten_paragraphs_play_in_order_for_listeners_with_no_microphone(server):
    days = [
        "Monday",
        "Tuesday",
        "Wednesday",
        "Thursday",
        "Friday",
        "Saturday",
        "Sunday",
        "January",
        "February",
        "October",
    ]
    url, ear = whip_url(server.home_link), await asyncio.to_thread(Parakeet, STORE.parakeet())
    async with server.tools() as tools, dial(url, only_listens=True) as first, dial(url, only_listens=True) as second:
        while (await tools.call("conversation", action="status"))["listeners"] < 2:
            await asyncio.sleep(0.05)
        began = time.monotonic()
        result = await tools.call("voice", paragraphs=[f"It was {day}." for day in days])
        await first.first_sound(began, 30), await first.quiet_for(2.0)

        assert (result["listeners"], (await tools.call("next", timeout=0))["humans_present"]) == (2, 0)
        for listener in (first, second):
            # Whisper drops or doubles one of ten sentences that begin alike.
            *_, heard = ear.recognise(listener.recording(began), Hints("en"))
            assert [word for word in plain(heard.text).title().split() if word in days] == days
