"""Loading frozen models: no request when the cache is complete, and the true cause of a failure."""

import shutil
import socket

import huggingface_hub
import pytest
import transformers

from vl3d_ros import ModelError
from vl3d_ros.models.pretrained import from_hub, frozen_model
from vl3d_ros.models.tokenizer import Tokenizer

NAME, REVISION = "tiny/encoder", "0" * 40


@pytest.fixture
def snapshot(tmp_path, monkeypatch):
    """A tiny model in a hub cache of its own."""
    repository = tmp_path / "models--tiny--encoder"
    folder = repository / "snapshots" / REVISION
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    transformers.BertModel(transformers.BertConfig(vocab_size=6, **sizes)).save_pretrained(folder)
    (folder / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nsofa\n")
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(REVISION)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    return folder


@pytest.fixture(autouse=True)
def requests(monkeypatch):
    """The hosts that were looked up. None is reached."""
    hosts = []

    def refuse(host, *arguments, **options):
        hosts.append(host)
        raise socket.gaierror("no network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    return hosts


def test_a_complete_cache_sends_no_request(snapshot, requests):
    assert frozen_model("AutoModel", NAME).config.hidden_size == 8
    assert Tokenizer.of(NAME).ids("sofa") == [5]
    assert requests == []


@pytest.mark.parametrize("missing", ["model.safetensors", "vocab.txt"])
def test_a_half_filled_cache_says_to_download(snapshot, missing):
    (snapshot / missing).unlink()
    with pytest.raises(ModelError, match=r"not in the local cache.*vl3d download"):
        frozen_model("AutoModel", NAME)
        Tokenizer.of(NAME)


def test_a_missing_library_is_named_even_when_it_is_wrapped(snapshot, requests):
    class BrokenTokenizer:
        @staticmethod
        def from_pretrained(name, **options):
            raise ImportError("Could not import module") from ModuleNotFoundError("No module named 'protobuf'")

    with pytest.raises(ModelError, match="No module named 'protobuf'") as raised:
        from_hub(BrokenTokenizer, NAME)
    assert "vl3d download" not in str(raised.value) and requests == []


def test_a_torch_that_transformers_switches_off_is_named(snapshot, monkeypatch):
    monkeypatch.setattr("transformers.is_torch_available", lambda: False)
    with pytest.raises(ModelError, match=r"transformers \S+ does not work with torch \d"):
        frozen_model("AutoModel", NAME)


def test_damaged_weights_are_not_called_missing(snapshot):
    shutil.copy(snapshot / "vocab.txt", snapshot / "model.safetensors")
    with pytest.raises(ModelError, match="SafetensorError"):
        frozen_model("AutoModel", NAME)
