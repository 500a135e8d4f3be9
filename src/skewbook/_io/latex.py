"""Words as LaTeX that needs no package."""

from skewbook._io import markdown

_SPECIAL = str.maketrans(
    {character: f"\\{character}" for character in "%&#_${}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "−": "$-$",
        "×": r"$\times$",
    }
)
_MARKUP = {"strong_open": r"\textbf{", "em_open": r"\emph{", "strong_close": "}", "em_close": "}"}


def from_markdown(line: str) -> str:
    """One line of Markdown, with its emphasis and its $mathematics$."""
    return "".join(
        f"${token.content}$"
        if token.type == "math_inline"
        else _MARKUP.get(token.type, token.content.translate(_SPECIAL))
        for token in markdown.inline(line)
    )


def url(address: str) -> str:
    """An address that may break after any slash."""
    pieces = address.rstrip("/").translate(_SPECIAL | {ord("_"): r"{\char95}"}).split("/")
    return r"\texttt{" + r"/\allowbreak{}".join(pieces).replace(r"/\allowbreak{}/", "//") + "}"
