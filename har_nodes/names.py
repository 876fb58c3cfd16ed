"""How names that users type are compared."""

import re
import unicodedata


def canonical_name(text: str) -> str:
    """Return `text` in lower case with single underscores: "Orange  Juice" is `orange_juice`."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", text).casefold()).strip("_")
