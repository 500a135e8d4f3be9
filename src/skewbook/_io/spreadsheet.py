"""What a CSV needs, for a spreadsheet to show its text as text."""

FORMULA = r"\s*[-=+@]|[\t\r]"  # A cell that starts like this needs a leading apostrophe.


def encoding(*, is_ascii: bool) -> str:
    """Excel reads UTF-8 only if the file starts with a byte-order mark."""
    return "utf-8" if is_ascii else "utf-8-sig"
