"""Folders of saved pages, as wget and HTTrack leave them."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.inputs.html_folders import HTML_NAME, html_files
from sitecensus.pipeline.inputs.site_lists import named_site


def read_mirror(folder: Path) -> Iterator[RawPage]:
    """The pages of a folder that holds a folder for each host, or is itself named for one."""
    children = sorted(folder.iterdir())
    hosts = {child: host for child in children if child.is_dir() and (host := _host(child.name))}
    own_host = _host(folder.resolve().name)
    # A folder such as `crawl.old` only looks like a host: it has hosts in it and no pages.
    if own_host and (not hosts or any(HTML_NAME.search(child.name) for child in children)):
        hosts = {folder: own_host}
    if not hosts and next(html_files(folder), None):
        cause = "the pages' site is unknown: put them in a folder named for it, like example.com"
        raise InputError(folder, cause)
    for root, host in hosts.items():
        for page in html_files(root):
            yield RawPage(f"https://{host}/{_address(page.url)}", page.body)


def _host(name: str) -> str | None:
    host = re.sub(r"\+(\d+)$", r":\1", name)  # on Windows wget writes a port as host+8080
    return host.lower() if named_site(host) else None


def _address(relative: str) -> str:
    """The path and query that wget saved under this name."""
    path, mark, query = relative.partition("?")
    path = re.sub(r"(^|/)index\.html$", r"\1", path)
    query = query.removesuffix(".html")  # added by --adjust-extension
    return quote(f"{path}{mark}{query}", safe="/?&=%+,:;@!*'()$")
