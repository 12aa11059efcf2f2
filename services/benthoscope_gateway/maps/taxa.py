"""The keys by which a map's figures name their taxa."""

from benthoscope_gateway.ecology.label_rows import Key


def key_text(key: Key) -> str:
    return "none" if key is None else str(key)
