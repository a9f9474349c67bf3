"""A model's card, which says its format and vouches for its files. Needs no torch."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from engine.records import EngineError

FORMAT = 2  # format 1 is the same without the reading gate
_SEAL = "sha256"


def read_card(folder: Path) -> dict[str, Any]:
    """Read a model's card, and refuse a model that is damaged or from a newer release."""
    try:
        card = json.loads((folder / "card.json").read_bytes())
        if card["format"] > FORMAT:
            raise EngineError(f"The model in {folder} is from a newer release. Upgrade Suggest to use it.")
        names = ["vocabulary.json", "newgca.safetensors", *["encoder.safetensors"] * card["encoder_tuned"]]
        files = {name: (folder / name).read_bytes() for name in names}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(folder) from error
    if _SEAL in card and sealed(card, files) != card:  # the first release's models have no seal
        raise damaged(folder)
    return card


def sealed(card: Mapping[str, Any], files: Mapping[str, bytes]) -> dict[str, Any]:
    """Add to the card one hash of itself and the files, as weights with a flipped byte would still load."""
    facts = json.loads(json.dumps({key: value for key, value in card.items() if key != _SEAL}))
    digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode())
    for name in sorted(files):
        digest.update(files[name])
    return facts | {_SEAL: digest.hexdigest()}


def damaged(folder: Path) -> EngineError:
    return EngineError(
        f"The model in {folder} is damaged. Restore a backup, activate another, or train again."
    )
