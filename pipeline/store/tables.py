"""The schema. A change here needs a revision in migrations/versions."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    func,
    true,
)

from sitecensus.pipeline.status import Status

metadata = MetaData()


def _site_id() -> Column[int]:
    return Column("site_id", ForeignKey("sites.id", ondelete="CASCADE"), primary_key=True)


sites = Table(
    "sites",
    metadata,
    Column("id", BigInteger, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("rank", Integer),
    # The scheme and host to try first, where a list or a redirect gave them.
    Column("start_url", Text),
    # Set for a section or page that was named. Its name is the site's with the path. It has pages
    # of its own, so that asking about it changes no other answer.
    Column("section_of", ForeignKey("sites.id", ondelete="CASCADE"), index=True),
    Column("queued", Boolean, nullable=False, server_default=false()),
    # False where the publisher asks that no model be trained on the site.
    Column("may_train", Boolean, nullable=False, server_default=true()),
    # Only a site that a list has named is ever fetched.
    Column("wanted", Boolean, nullable=False, server_default=false()),
    Column("status", Text, nullable=False, server_default=Status.NOT_CRAWLED.value),
    Column("detail", Text),
    # Always the end of a chain of moves, never another alias.
    Column("alias_of", ForeignKey("sites.id", ondelete="SET NULL"), index=True),
    Column("lease_owner", Text),
    Column("lease_until", DateTime(timezone=True)),
    Column("crawled_at", DateTime(timezone=True)),
    Column("page_budget", Integer, nullable=False, server_default="0"),
    # True while only estimates have asked for the site, so that its crawls may stop early.
    Column("for_estimate", Boolean, nullable=False, server_default=false()),
    # Whether the last one did. `page_budget` is then the pages that it read.
    Column("stopped_early", Boolean, nullable=False, server_default=false()),
    # Set after a failure that may pass: the earliest time to come back.
    Column("retry_at", DateTime(timezone=True)),
    # Rises with every change to the site's pages; what is derived from them records it.
    Column("revision", Integer, nullable=False, server_default="0"),
)

# Pages are keyed by a hash of the address, since a B-tree entry cannot hold a long URL.
pages = Table(
    "pages",
    metadata,
    _site_id(),
    Column("key", BigInteger, primary_key=True, index=True),
    Column("url", Text, nullable=False),
    Column("host", Text, nullable=False),
    Column("depth", Integer, nullable=False, server_default="0"),
    # Zstandard-compressed UTF-8: HTML, or plain text where there is a title.
    Column("body", LargeBinary, nullable=False),
    Column("title", Text),
    # Of the text, to find duplicates; and of the text with its links, to notice a change.
    Column("digest", BigInteger, nullable=False),
    Column("version", BigInteger, nullable=False, server_default="0"),
    Column("imported", Boolean, nullable=False, server_default=false()),
    Column("etag", Text),
    Column("last_modified", Text),
    Column("fetched_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
    # False where the page came with `X-Robots-Tag: nofollow`.
    Column("may_follow", Boolean, nullable=False, server_default=true()),
    # When a refresh first found the page lost in a way that an outage would explain.
    Column("doubted_since", DateTime(timezone=True)),
    Index("ix_pages_digest", "digest"),
)

# Links from a page to other sites.
links = Table(
    "links",
    metadata,
    _site_id(),
    Column("page_key", BigInteger, primary_key=True),
    Column("target_key", BigInteger, primary_key=True, index=True),
    Column("target_url", Text, nullable=False),
)

redirects = Table(
    "redirects",
    metadata,
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column("target_key", BigInteger, nullable=False, index=True),
)

page_weights = Table(
    "page_weights",
    metadata,
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column("weight", Double, nullable=False),
)

labels = Table(
    "labels",
    metadata,
    _site_id(),
    Column("source", Text, primary_key=True),
    # JSON rather than JSONB, which would lose the order of the groups.
    Column("shares", JSON, nullable=False),
    Column("visitors", Double),
    Column("fold", Integer),
)

# One site's pruned text, term counts or inlinks.
stage_outputs = Table(
    "stage_outputs",
    metadata,
    _site_id(),
    Column("stage", Text, primary_key=True),
    Column("pruner", Text, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("code_version", Text, nullable=False),
    Column("pages", Integer, nullable=False),
    Column("digest", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
)

# The sites whose inlink counts are out of date. Triggers on links, redirects, page_weights and
# sites add rows. It has no key, so that no writer waits for another.
stale_inlinks = Table(
    "stale_inlinks", metadata, Column("site_id", BigInteger, nullable=False, index=True)
)

# A copy of each line's champion in MLflow.
champions = Table(
    "champions",
    metadata,
    Column("line", Text, primary_key=True),
    Column("version", Integer, nullable=False),
    Column("run_id", Text, nullable=False),
    Column("is_default", Boolean, nullable=False),
    Column("model", LargeBinary, nullable=False),
)

# Whatever is read and written whole: models, ontologies, results that pass between tasks.
documents = Table(
    "documents",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
    Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
)

# For SQL and BI tools: a row a line, site and group, or one with no group if there is no answer.
scores = Table(
    "scores",
    metadata,
    Column("site", ForeignKey("sites.name", ondelete="CASCADE"), nullable=False, index=True),
    Column("status", Text, nullable=False),
    Column("pages", Integer, nullable=False),
    Column("attribute", Text),
    Column("audience_group", Text),
    Column("share", Double),
    Column("share_low", Double),
    Column("share_high", Double),
    Column("audience_index", Double),
    Column("model", Text, nullable=False),
    Column("scored_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
    Column("line", Text, nullable=False),
    Column("basis", Text),
    Column("words", BigInteger),
    Column("topics", Text),
)
