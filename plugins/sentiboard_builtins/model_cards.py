"""The datasets that a model's card says it was trained on."""

from pathlib import Path

lazy from huggingface_hub import (
    cached_assets_path,
    hf_hub_download,
    metadata_load,
    try_to_load_from_cache,
)

from sentiboard_builtins.hub import asking_the_hub

_CARD = "README.md"


def listed_datasets(name: Path | str, commit: str) -> list[str]:
    """The names under `datasets` in the card's metadata, for a model on the hub or in a folder.

    A card that is absent, out of reach or malformed lists none. It is no reason to stop a row.
    """
    try:
        card = name / _CARD if isinstance(name, Path) else _card_from_hub(name, commit)
        metadata = metadata_load(card) or {}
    except Exception:  # the errors of the network, the disk and YAML share no narrower base
        return []
    listed = metadata.get("datasets")
    names = listed if isinstance(listed, list) else [listed]
    return [dataset for dataset in names if isinstance(dataset, str)]


def _card_from_hub(name: str, commit: str) -> Path:
    """The card at one commit. It is downloaded once, and then found without the network."""
    beside_the_weights = try_to_load_from_cache(name, _CARD, revision=commit)
    if isinstance(beside_the_weights, str):
        return Path(beside_the_weights)
    # The content of the model's folder is in the key of its runs, so the card goes elsewhere.
    cards = cached_assets_path("sentiboard", "cards")
    with asking_the_hub(name):
        return Path(str(hf_hub_download(name, _CARD, revision=commit, cache_dir=cards)))
