"""Turns a page of Markdown, HTML or plain text into an article that can be sent as plain text.

Paragraphs stand between blank lines, lists and links are kept, and a heading is a line that starts with "# ".
"""

import re
from dataclasses import dataclass
from html import escape
from urllib.parse import urljoin

from lxml import etree, html
from markdown_it import MarkdownIt

from suggest_app.importers.files import Unreadable
from suggest_app.importers.plain_text import html_to_text
from suggest_app.importers.threads import clean_text

MAX_TITLE = 200  # characters; a longer first line is a paragraph
_MAX_FIRST_STEP = 500  # the highest number that a list may start from

_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n(?=\s*(?:#|[\w-]+ *[:=]))(.*?)\n\1[ \t]*(?:\n|$)", re.DOTALL
)
_FIELD = re.compile(r"""^([\w-]+) *[:=] *(?:"(.*)"|'(.*)'|(.*?))(?: +#.*| *)$""", re.MULTILINE)
_SOURCE_LINE = re.compile(r"(?i:source|url): *<?(https?://[^\s>]+)>? *(?:\n|$)")
_LOOSE_BOLD = re.compile(r"(?<![*\d])\*\*(?![*\d])")  # as in "**Note:**Save", which Markdown does not pair
_ADDRESS = re.compile(r"https?://\S+")
_URL_FIELDS = "url", "canonical_url", "canonical", "permalink", "link", "source"
_NO, _OPEN = ("false", "no", "0", "off"), ("public", "published", "live", "everyone", "all", "customers")

# A site's furniture, pictures, and words that were struck out.
_LEFT_OUT = (
    ".//nav | .//footer | .//form[not(.//p)] | .//noscript | .//svg | .//video | .//iframe | .//del | .//s"
    " | .//strike | .//*[@hidden or @role='navigation' or @role='banner' or @role='contentinfo']"
    " | self::body/header[not(.//h1)] | self::body/aside"
)
_HEADINGS = "h1", "h2", "h3", "h4", "h5", "h6"


@dataclass(frozen=True)
class ArticlePage:
    """What one file says. Its title is empty when it gives none."""

    title: str
    text: str
    url: str = ""
    internal: bool = False


def from_markdown(source: str) -> ArticlePage:
    fields, body = _front_matter(source)
    head = _page(fields, body)  # before rendering, which would join a "Source:" line to the next
    page = _page({"title": head.title}, laid_out(_markdown().render(head.text), head.url))
    title = laid_out(_markdown().renderInline(page.title))
    return ArticlePage(title, page.text, head.url or page.url, head.internal)


def from_text(source: str) -> ArticlePage:
    fields, body = _front_matter(source)
    return _page(fields, re.sub(r"\n{3,}", "\n\n", "\n".join(map(str.rstrip, body.split("\n")))))


def from_html(source: str) -> ArticlePage:
    """Read a whole web page, or only its main part where it marks one."""
    root = _parse(source)
    links = root.xpath("//link[@rel='canonical']/@href") + root.xpath("//meta[@property='og:url']/@content")
    url = next((link.strip() for link in links if _ADDRESS.fullmatch(link.strip())), "")
    main = root.xpath("//article[count(//article) = 1]") or root.xpath("//main | //*[@role='main']")
    page = _page({"url": url}, _text_of((main or root.xpath("body") or [root])[0], url))
    return ArticlePage(page.title or " ".join(root.findtext(".//title", "").split()), page.text, page.url)


def laid_out(source: str, url: str = "") -> str:
    """Lay out an article's body. Relative links are completed from `url`."""
    return _text_of(_parse(source), url)


def _front_matter(source: str) -> tuple[dict[str, str], str]:
    """Split off the fields above a page. They are read line by line, as people write YAML loosely."""
    if not (found := _FRONT_MATTER.match(source)):
        return {}, source
    fields = {name.lower(): "".join(values).strip() for name, *values in _FIELD.findall(found[2])}
    return fields, source[found.end() :]


def _page(fields: dict[str, str], text: str) -> ArticlePage:
    """Take the title and the "Source:" line off the top of the text."""
    title, url, text = fields.get("title", ""), _url_in(fields), text.lstrip("\n").rstrip()
    for _ in range(2):  # they come in either order
        first, _, rest = text.partition("\n")
        is_heading = first.startswith("# ") and title in ("", first[2:].strip())
        if source := _SOURCE_LINE.match(text):
            url, text = url or source[1], text[source.end() :].strip()
        elif is_heading or (not title and len(first) <= MAX_TITLE and _SOURCE_LINE.match(rest.lstrip())):
            title, text = first.removeprefix("# ").strip(), rest.strip()
    return ArticlePage(title, text, url, _is_internal(fields))


def _url_in(fields: dict[str, str]) -> str:
    return next((fields[name] for name in _URL_FIELDS if _ADDRESS.fullmatch(fields.get(name, ""))), "")


def _is_internal(fields: dict[str, str]) -> bool:
    said = {name: value.lower() for name, value in fields.items()}
    return (
        any(said.get(name, "no") not in _NO for name in ("draft", "internal", "private"))
        or any(said.get(name) in _NO for name in ("public", "published"))
        or any(said.get(name, "public") not in _OPEN for name in ("visibility", "status", "audience"))
    )


def _markdown() -> MarkdownIt:
    """Make a renderer that keeps "<your folder>" as words, where Markdown would take it for a tag."""

    def tag_or_words(_renderer: object, tokens: list, place: int, *_: object) -> str:
        name = re.match(r"</?([\w-]+)", content := tokens[place].content)
        is_tag = not name or name[1].lower() in html.defs.tags or content.startswith("</") or "=" in content
        return content if is_tag else escape(content)

    def words(_renderer: object, tokens: list, place: int, *_: object) -> str:
        return escape(_LOOSE_BOLD.sub("", tokens[place].content))

    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    renderer.add_render_rule("html_inline", tag_or_words)
    renderer.add_render_rule("text", words)
    return renderer


def _parse(source: str) -> html.HtmlElement:
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(source.encode(errors="replace") or b" ", parser)
    if parser.error_log.filter_from_fatals():  # the tree would silently end there
        raise Unreadable("its HTML is nested too deeply to read. Save it as Markdown or text")
    return html.Element("body") if root is None else root


def _text_of(part: html.HtmlElement, url: str) -> str:
    for element in part.xpath(_LEFT_OUT):
        element.drop_tree()
    for element in list(part.iter(*_HEADINGS, "a", "blockquote", "ol", "pre", "td", "th")):
        _prepare(element, url)
    text = html_to_text(html.tostring(part, encoding="unicode", with_tail=False))
    return clean_text(re.sub(r"\n+(# .*)\n*", r"\n\n\1\n\n", f"\n{text}")).strip()


def _prepare(element: html.HtmlElement, url: str) -> None:
    """Write into an element what plain text cannot show in any other way."""
    if element.tag in _HEADINGS and (words := " ".join(element.text_content().split()).rstrip("¶ ")):
        _set_text(element, f"# {words}")
    elif element.tag == "pre":  # indented, so that a comment in a script is no heading
        _set_text(element, "\n".join(f"  {line}" for line in element.text_content().splitlines()))
    elif element.tag == "blockquote":  # a tip or a warning, which must not look like quoted mail
        element.tag = "div"
    elif element.tag == "a":
        _complete_link(element, url)
    elif element.tag == "ol":
        _number_steps(element)
    elif element.tag in ("td", "th") and element.getprevious() is not None:
        element.text = f"| {element.text or ''}"


def _set_text(element: html.HtmlElement, text: str) -> None:
    del element[:]
    element.text = re.sub(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]", "", text)  # which lxml refuses


def _complete_link(link: html.HtmlElement, url: str) -> None:
    target = link.get("href", "").strip()
    if target.startswith("mailto:") and "@" not in link.text_content():
        _set_text(link, f"{link.text_content()} ({target[7:].partition('?')[0]})")
    elif url and target and not target.startswith("#"):
        try:
            link.set("href", urljoin(url, target))
        except ValueError:
            del link.attrib["href"]


def _number_steps(steps: html.HtmlElement) -> None:
    """Keep the numbers of a list that goes on after a remark. Steps within a step become bullets."""
    if next(steps.iterancestors("ol"), None) is not None:
        steps.tag = "ul"
    elif re.fullmatch(r"[1-9]\d{0,2}", first := steps.get("start", "")):
        steps[:0] = [html.Element("li") for _ in range(min(int(first), _MAX_FIRST_STEP) - 1)]
