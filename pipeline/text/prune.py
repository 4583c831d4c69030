"""Remove a site's template from its pages."""

from collections import Counter
from collections.abc import Sequence

from resiliparse.extract.html2text import extract_plain_text

from pipeline.text.document import parse_html
from pipeline.text.records import Method, PageText, RawPage

PRUNER_VERSION = 1


def prune_site(pages: Sequence[RawPage], method: Method = "best") -> list[PageText]:
    """The main text of each page of one site, in the order given."""
    read = [_read(page, method) for page in pages]
    counts = Counter(line for _, lines in read for line in set(lines))
    limit = 15 if method == "paper" else max(2, len(pages) // 2)
    return [
        PageText(page.url, title, "\n".join([x for x in lines if counts[x] <= limit] or lines))
        for page, (title, lines) in zip(pages, read, strict=True)
    ]


def _read(page: RawPage, method: Method) -> tuple[str, list[str]]:
    if not page.is_html:
        return _clean(page.title or ""), [_clean(page.body)]
    tree = parse_html(page.body)
    title = tree.css_first("title")
    html = tree.html or ""
    text = extract_plain_text(html, main_content=method == "best") or extract_plain_text(html)
    return title.text().strip() if title else "", [x for x in text.splitlines() if x.strip()]


def _clean(text: str) -> str:
    return text.replace("\0", "").encode(errors="ignore").decode()
