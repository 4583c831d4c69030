"""A first crawl that was cut short is marked, and so is one that stops once its answer is known."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

# Older or imported pages show that what was cut short was only a refresh.
_MARK_PARTIAL = """
    update sites set status = 'partial'
    where status = 'ok' and detail like 'cut short,%'
        and (select count(*) from pages where site_id = sites.id) < page_budget
        and not exists (
            select from pages where site_id = sites.id
                and (imported or fetched_at < sites.crawled_at - interval '20 hours')
        )
"""
_MARK_THEIR_ALIASES = """
    update sites set status = 'partial'
    where alias_of in (select id from sites where status = 'partial')
"""


def upgrade() -> None:
    for name in ("for_estimate", "stopped_early"):
        op.add_column(
            "sites", sa.Column(name, sa.Boolean(), server_default=sa.false(), nullable=False)
        )
    op.execute(_MARK_PARTIAL)
    op.execute(_MARK_THEIR_ALIASES)
