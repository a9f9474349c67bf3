"""Turns a reply into safe HTML. Of Markdown it knows only bold, lists and links.

All else stays as it was typed, as replies are full of characters that Markdown would swallow: the stars of
"2*3*4", the underscores of a file's name, the backslashes of a path, the plus of a phone number.
"""

import re
from functools import cache
from html import escape, unescape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LONGEST = 100_000  # characters; a longer text is a pasted log, which would take seconds to parse
_SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_LINK_START = re.compile(r"\[[^\[\]]{1,1000}\]\(\w")  # "items[0]()" is no link
_MARKUP = re.compile(r"<(?:strong>|li[ >]|a )")


def formatted_html(text: str) -> str:
    """Give the HTML of a reply that has bold text, a list or a link, and nothing for any other."""
    html = _parser().render(text) if len(text) <= _LONGEST else ""
    return html if _MARKUP.search(html) else ""


def reply_html(text: str) -> str:
    return formatted_html(text) or plain_html(text)


def plain_html(text: str) -> str:
    """Give HTML that shows a text just as it is. A customer's words only ever take this way."""
    return escape(text).replace("  ", " &nbsp;").replace("\n", "<br>")


def visible_text(text: str) -> str:
    """Give what is left of a reply where its HTML is read back without list numbers and links' addresses."""
    return unescape(re.sub(r"<[^>]*>", "", formatted_html(text))) or text


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # which would delay the window's start
    from markdown_it.rules_block import list_block
    from markdown_it.rules_inline import link

    def list_without_plus(state: Any, line: int, end: int, is_silent: bool) -> bool:
        is_plus = state.src.startswith("+", state.bMarks[line] + state.tShift[line])
        return not is_plus and list_block(state, line, end, is_silent)

    def link_with_address(state: Any, is_silent: bool) -> bool:
        return bool(_LINK_START.match(state.src, state.pos)) and link(state, is_silent)

    parser = MarkdownIt("zero", {"html": False, "breaks": True})
    parser.enable(["emphasis", "link", "list", "newline"])
    parser.block.ruler.at("list", list_without_plus, {"alt": ["paragraph"]})
    parser.inline.ruler.at("link", link_with_address)
    parser.validateLink = lambda url: bool(_SAFE_LINK.match(url))  # type: ignore[method-assign]
    for name in ("em_open", "em_close", "strong_open", "strong_close"):
        parser.add_render_rule(name, _emphasis)
    parser.add_render_rule("list_item_open", _list_item)
    return parser


def _emphasis(_renderer: object, tokens: Any, place: int, *_: object) -> str:
    """Make bold of two stars, and write any other mark back."""
    token = tokens[place]
    return token.markup if token.markup != "**" else "<strong>" if token.nesting > 0 else "</strong>"


def _list_item(_renderer: object, tokens: Any, place: int, *_: object) -> str:
    """Keep the number that was typed, as "4." may answer the customer's fourth question."""
    return f'<li value="{int(number)}">' if (number := tokens[place].info) else "<li>"
