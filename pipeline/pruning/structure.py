"""The site paper's seven structure features."""

from collections import Counter
from operator import attrgetter

from selectolax.lexbor import LexborHTMLParser

from sitecensus.pipeline.html.document import HEADINGS
from sitecensus.pipeline.html.records import Structure

_COUNTED = ("div", "table", "a", "img", "li", *HEADINGS)


def structure_of(tree: LexborHTMLParser, size: int) -> Structure:
    """`size` is the length of the page's HTML."""
    # A tag's number is quicker to read than its name.
    found = Counter(map(attrgetter("tag_id"), tree.root.traverse() if tree.root else ()))
    counts = {tag: found[tree.create_node(tag).tag_id] for tag in _COUNTED}
    script_size = sum(len(script.text()) for script in tree.tags("script"))
    return Structure(
        divs=counts["div"],
        tables=counts["table"],
        headings=sum(counts[tag] for tag in HEADINGS),
        links=counts["a"],
        images=counts["img"],
        list_items=counts["li"],
        script_share=min(1.0, script_size / max(size, 1)),
    )
