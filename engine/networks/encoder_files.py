"""Where the sentence encoders' files are, and their one download."""

import os
from pathlib import Path

from engine.records import OnProgress, Progress

# Each is pinned to a revision, as other weights would void every trained model's tuned layers.
ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
MULTILINGUAL_ENCODER = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
_FILES = ("config.json", "tokenizer.json", "model.safetensors")


def encoder_folder(multilingual: bool = False) -> Path | None:
    """Find the folder that holds the encoder, or None until it is downloaded. Never uses the network."""
    from huggingface_hub import try_to_load_from_cache  # here, because it would delay the window

    name, revision = _source(multilingual)
    if name == "off":
        return None
    if Path(name).is_dir():
        return Path(name)
    try:
        found = [try_to_load_from_cache(name, file, revision=revision) for file in _FILES]
    except ValueError:  # neither a folder nor a name that the hub could have
        return None
    return Path(str(found[0])).parent if all(isinstance(path, str) for path in found) else None


def fetch_encoder(on_progress: OnProgress = None, multilingual: bool = False) -> bool:
    """Download the encoder unless it is there. Give False when it is off or the hub is out of reach."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    name, revision = _source(multilingual)
    if encoder_folder(multilingual) or name == "off":
        return name != "off"
    try:
        # A download would retry for a minute.
        get_hf_file_metadata(hf_hub_url(name, _FILES[0], revision=revision), timeout=5)
        for done, file in enumerate(_FILES):
            if on_progress:
                on_progress(Progress("Downloading the sentence encoder", done / len(_FILES)))
            hf_hub_download(name, file, revision=revision)
    except Exception:  # the hub's client raises its HTTP library's errors as well as its own
        return False
    return True


def _source(multilingual: bool) -> tuple[str, str | None]:
    """Give the encoder's name and revision. SUGGEST_ENCODER overrules both."""
    if name := os.environ.get("SUGGEST_ENCODER"):
        return name, dict((ENGLISH_ENCODER, MULTILINGUAL_ENCODER)).get(name)
    return MULTILINGUAL_ENCODER if multilingual else ENGLISH_ENCODER
