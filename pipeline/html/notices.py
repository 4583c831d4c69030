"""Tell a site's own words from what stands in their place: walls, placeholders and empty shells.

A real page may say what a notice says, so the wording counts only on a short page, and the layout
sets how sure it must be.
"""

import re
from collections.abc import Sequence

from sitecensus.pipeline.addresses import is_front_page
from sitecensus.pipeline.html.embedded import LEAST_TOTAL_SIZE
from sitecensus.pipeline.html.notice_classifier import classify, split_words
from sitecensus.pipeline.html.parts import PageParts, parts_of
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.html.scan import PageScan, scan_page
from sitecensus.pipeline.status import Status

# Longer pages are not judged. One without links may be a list of cookie purposes.
SHORT_PAGE_WORDS, SHORT_LONE_PAGE_WORDS = 200, 600
FEW_LINKS = 8
MIN_WORDS = 8
MIN_OWN_WORDS = 3
MIN_MENU_WORDS = 15
"""A page of links alone needs this many words to be a listing, not the frame of a shell."""

_WORD_BYTES = 12
_CLASSIFIED_CHARACTERS = 1000
_OPENING_WORDS = 60
_BARE_WORDS = 30
_OVERLAYS = (Status.CONSENT_WALL, Status.AGE_GATE, Status.NEEDS_JAVASCRIPT)
# Beside this much other text, a notice is a banner on a real page.
_CONTENT_WORDS, _CONTENT_WORDS_UNDER_OVERLAY = 80, 25
_CONTENT_SHARE = 0.55
# The log odds of a notice that refuse a page, for each layout.
_ODDS_LONE_FORM, _ODDS_DEAD_END, _ODDS_FEW_LINKS, _ODDS_IN_A_SITE = -2.0, -1.3, -0.5, 0.5
_ODDS_PLAIN_TEXT = 0.5
# Behind the front page, a page with more words than a notice needs is nearly always an article,
# even if it is about access or errors.
_ODDS_INNER_ARTICLE = 2.0
_NOTICE_WORDS, _LONE_NOTICE_WORDS = 10, 50
_ODDS_OF_CONTENT, _ODDS_OF_SURE_CONTENT = -1.5, -3.5
# A lone page that opens this surely as a holding page is one, whatever instructions follow.
_ODDS_OF_SURE_HOLDING = 4.0
_DEAD_END_LINKS = 2  # A notice may still link to the front page and to the terms.
_LEAVING = ("http:", "https:", "//", "mailto:", "tel:", "javascript:", "#")

_SCRIPT_MARKS = {
    Status.BOT_WALL: ("_cf_chl_opt", "captcha-delivery.com", "px-captcha", "gokuProps"),
    Status.PARKED: ("sedoparking.com", "parkingcrew.net", "window.park", '"/lander"'),
}
_LISTING_TITLES = ("Index of /", "Directory listing for /")
_LETTER = re.compile(r"[^\W\d_]")
_UNSPACED_PAIR = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{2}(?=\\w)")
_SENTENCE_END = re.compile(r"(?<=[.!?।؟])\s|(?<=[。！？])")


def page_status(page: RawPage) -> Status:
    """`Status.OK` for a page worth reading, or else what stands in its place."""
    return judge(page, scan_page(page))


def judge(page: RawPage, scan: PageScan) -> Status:
    """The verdict on a page that has been scanned."""
    if scan.refusal:
        return scan.refusal
    if scan.title.lstrip().startswith(_LISTING_TITLES):
        return Status.TOO_LITTLE_TEXT
    is_alone = page.is_html and len(set(scan.hrefs)) <= FEW_LINKS
    if _is_longer(scan.text, SHORT_PAGE_WORDS) and not (is_alone and _may_be_long_notice(scan)):
        return Status.OK if _LETTER.search(scan.text) else Status.TOO_LITTLE_TEXT
    if not page.is_html:
        texts = [scan.title, *scan.text.splitlines()]
        if _count_words(" ".join(texts)[:_CLASSIFIED_CHARACTERS]) < MIN_OWN_WORDS:
            return Status.TOO_LITTLE_TEXT
        return _notice(texts, _ODDS_PLAIN_TEXT) or Status.OK

    parts = parts_of(page.body, links_are_menus=not is_alone)
    status = _judge_shown(page, scan, parts, is_alone)
    may_be_shell = status in _OVERLAYS or status is Status.TOO_LITTLE_TEXT
    if may_be_shell and (_is_content(parts.noscript) or _is_content(scan.embedded)):
        return Status.OK
    return status


def _may_be_long_notice(scan: PageScan) -> bool:
    """A notice that runs on says plainly what it is, in its first words."""
    if _is_longer(scan.text, SHORT_LONE_PAGE_WORDS):
        return False
    opening = " ".join(scan.text.split(maxsplit=_OPENING_WORDS)[:_OPENING_WORDS])
    return classify(f"{scan.title} {opening}"[:_CLASSIFIED_CHARACTERS]).log_odds > _ODDS_IN_A_SITE


def _judge_shown(page: RawPage, scan: PageScan, parts: PageParts, is_alone: bool) -> Status:
    own, around = _count_words(" ".join(parts.own)), _count_words(" ".join(parts.around))
    if is_alone and own < _BARE_WORDS and not scan.has_message_form:
        if parts.has_password:
            return Status.FORBIDDEN
        for status, marks in _SCRIPT_MARKS.items():
            if any(mark in page.body for mark in marks):
                return status

    # A splash page's "Enter" is too little to go by.
    is_splash = scan.hrefs and own < MIN_OWN_WORDS
    if own > (_LONE_NOTICE_WORDS if is_alone else _NOTICE_WORDS) and not is_front_page(page.url):
        least_odds = _ODDS_INNER_ARTICLE
    elif is_alone and not is_splash:
        least_odds = _least_odds(page.url, scan, parts)
    else:
        least_odds = _ODDS_IN_A_SITE
    notice = _notice([scan.title, *parts.own], least_odds, is_alone)
    is_listing = not is_alone and around >= MIN_MENU_WORDS
    has_captcha = notice is Status.BOT_WALL and scan.has_message_form
    if notice and not has_captcha and not (is_listing and notice in _OVERLAYS):
        return Status.FORBIDDEN if parts.has_password else notice

    described = _count_words(f"{scan.title} {scan.description}"[:_CLASSIFIED_CHARACTERS])
    if own + around >= MIN_MENU_WORDS or (own >= MIN_OWN_WORDS and own + described >= MIN_WORDS):
        return Status.OK
    has_script = parts.noscript or "<script" in page.body.lower()
    return Status.NEEDS_JAVASCRIPT if has_script else Status.TOO_LITTLE_TEXT


def _least_odds(url: str, scan: PageScan, parts: PageParts) -> float:
    """The less a page with few links leads into a site, the likelier it is to be a notice."""
    origin = "/".join(url.split("/")[:3])
    inward = {href for href in scan.hrefs if not href.removeprefix(origin).startswith(_LEAVING)}
    if len(inward) > _DEAD_END_LINKS or scan.has_message_form:
        return _ODDS_FEW_LINKS
    return _ODDS_LONE_FORM if parts.has_controls else _ODDS_DEAD_END


def _is_content(carried: str) -> bool:
    """Whether the pruner will read this in place of an empty page, and find no notice."""
    is_long = len(carried.strip().encode()) >= LEAST_TOTAL_SIZE
    return is_long and not _notice([carried[:_CLASSIFIED_CHARACTERS]], _ODDS_PLAIN_TEXT)


def _notice(texts: Sequence[str], least_odds: float, is_alone: bool = False) -> Status | None:
    """The kind of notice that the texts are, unless enough of them is about something else."""
    texts = [" ".join(text[: _WORD_BYTES * SHORT_LONE_PAGE_WORDS].split()) for text in texts]
    kind, odds = classify(" ".join(texts)[:_CLASSIFIED_CHARACTERS])
    if odds < least_odds:
        return None
    if kind is Status.PARKED and odds > _ODDS_OF_SURE_HOLDING and is_alone:
        return kind
    sentences = [sentence for text in texts for sentence in _SENTENCE_END.split(text)]
    rest = " ".join(each for each in sentences if classify(each).log_odds < _ODDS_OF_CONTENT)
    words = _count_words(rest)
    if words < _CONTENT_SHARE * _count_words(" ".join(texts)):
        return kind
    is_under_overlay = kind in _OVERLAYS and classify(rest).log_odds < _ODDS_OF_SURE_CONTENT
    is_banner = words >= (_CONTENT_WORDS_UNDER_OVERLAY if is_under_overlay else _CONTENT_WORDS)
    return None if is_banner else kind


def _is_longer(text: str, words: int) -> bool:
    tokens = text.split(maxsplit=words)
    # Text without spaces is measured by its size.
    return len(tokens) > words or len("".join(tokens).encode(errors="ignore")) > _WORD_BYTES * words


def _count_words(text: str) -> int:
    """Thai, kana and Han are cut into overlapping pairs of letters, two to a word."""
    return len(split_words(text)) - (0 if text.isascii() else len(_UNSPACED_PAIR.findall(text)))
