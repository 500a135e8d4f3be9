"""Comparing cells and names as a person would."""

import unicodedata


def tidy(text: str) -> str:
    """`text` without stray spaces, or the quotes that some programs leave around it."""
    text = " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").split())
    return text[1:-1].strip() if len(text) > 1 and text[0] == text[-1] in "'\"" else text


def key(text: str) -> str:
    return tidy(text).casefold()
