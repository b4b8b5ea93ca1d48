"""Shows the n-gram markers `<s>`, `</s>` and `<unk>` of docstrings as text, and not as HTML."""

import re
from typing import Any


def on_page_content(html: str, **_: Any) -> str:
    return re.sub(r"<(/?s|unk|eps)>", r"&lt;\1&gt;", html)
