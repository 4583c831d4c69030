"""Each site's pruned text, term counts, inlinks and so on, with what they were made from."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Connection,
    and_,
    any_,
    bindparam,
    delete,
    exists,
    func,
    select,
    update,
)

from sitecensus.pipeline.addresses import hash64
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store.database import among, copy_rows
from sitecensus.pipeline.store.sites import lock_sites
from sitecensus.pipeline.store.tables import pages, sites, stage_outputs

# Of compressed pages: about a second's work, which is some 1,000 plain pages or 100 heavy ones.
SHARD_BYTES = 2_000_000
_READ_BATCH_SITES = 200


class Output(NamedTuple):
    site_id: int
    revision: int
    pages: int
    data: bytes


class Summary(NamedTuple):
    site_id: int
    pages: int
    digest: int


# Built once, since the service runs them for every request. A Stage's fields fill them in.
IDS = any_(bindparam("ids", type_=ARRAY(BigInteger)))
_OF_STAGE = and_(
    stage_outputs.c.stage == bindparam("name"),
    stage_outputs.c.pruner == bindparam("pruner"),
    stage_outputs.c.code_version == bindparam("code_version"),
)
IS_FRESH = exists().where(
    _OF_STAGE, stage_outputs.c.site_id == sites.c.id, stage_outputs.c.revision == sites.c.revision
)
_IS_WHOLE = and_(sites.c.section_of.is_(None), sites.c.status != Status.UNFINISHED)
_BYTES = select(func.sum(func.octet_length(pages.c.body))).where(pages.c.site_id == sites.c.id)
_SIZE = func.coalesce(_BYTES.scalar_subquery(), 0).label("size")
_STALE = (
    select(sites.c.id, _SIZE)
    .where(sites.c.revision > 0, ~IS_FRESH)
    .order_by(_SIZE.desc(), sites.c.id)
)
_STALE_AMONG = _STALE.where(sites.c.id == IDS)
_READ = (
    select(*stage_outputs.c[Output._fields])
    .where(_OF_STAGE, stage_outputs.c.site_id == IDS)
    .execution_options(binary=True)
)


def outdate(connection: Connection, stages: Collection[str], site_ids: Collection[int]) -> None:
    """For outputs that rest on more than their site's pages, once that has changed.

    They stay until they are replaced, for a reader that has just found them fresh.
    """
    these = among(stage_outputs.c.stage, stages), among(stage_outputs.c.site_id, site_ids)
    connection.execute(update(stage_outputs).where(*these).values(revision=0))


@dataclass(frozen=True)
class Stage:
    """One stage's outputs. An output is fresh while its site's pages and the code are the same."""

    name: str
    pruner: str
    code_version: str

    def stale_shards(
        self, connection: Connection, site_ids: Collection[int] | None = None
    ) -> list[list[int]]:
        """The sites that need this stage, in groups of about SHARD_BYTES.

        The largest come first, so that no core is left alone with one at the end.
        """
        query = _STALE if site_ids is None else _STALE_AMONG
        stale = connection.execute(query, vars(self) | {"ids": list(site_ids or ())})
        shards: list[list[int]] = []
        room = 0
        for site_id, size_bytes in stale:
            if room <= 0:
                shards.append([])
                room = SHARD_BYTES
            shards[-1].append(site_id)
            room -= size_bytes
        return shards

    def write(self, connection: Connection, outputs: Sequence[Output]) -> None:
        ids = [output.site_id for output in outputs]
        present = lock_sites(connection, ids)
        old = delete(stage_outputs).filter_by(stage=self.name, pruner=self.pruner)
        connection.execute(old.where(among(stage_outputs.c.site_id, ids)))
        copy_rows(
            connection,
            stage_outputs,
            ["stage", "pruner", "code_version", "digest", *Output._fields],
            (
                (self.name, self.pruner, self.code_version, hash64(output.data), *output)
                for output in outputs
                if output.site_id in present
            ),
        )

    def read(self, connection: Connection, site_ids: Sequence[int]) -> Iterator[Output]:
        """The outputs of these sites, a batch at a time, in the order asked."""
        for start in range(0, len(site_ids), _READ_BATCH_SITES):
            batch = site_ids[start : start + _READ_BATCH_SITES]
            rows = connection.execute(_READ, vars(self) | {"ids": batch})
            found = {row.site_id: Output(*row) for row in rows}
            yield from (found[site_id] for site_id in batch if site_id in found)

    def revisions(self, connection: Connection, site_ids: Collection[int]) -> dict[int, int]:
        """Of the pages that each of these sites' outputs was made from."""
        query = select(*stage_outputs.c["site_id", "revision"])
        query = query.where(_OF_STAGE, among(stage_outputs.c.site_id, site_ids))
        return dict(connection.execute(query, vars(self)).all())

    def read_joined(self, connection: Connection) -> bytes:
        """The outputs of all whole sites end to end, which is far quicker than a row for each."""
        joined = func.string_agg(stage_outputs.c.data, b"", type_=stage_outputs.c.data.type)
        query = select(joined).join(sites).where(_OF_STAGE, _IS_WHOLE)
        return connection.scalar(query.execution_options(binary=True), vars(self)) or b""

    def summaries(
        self, connection: Connection, names: Iterable[str] | None = None, with_parts: bool = False
    ) -> dict[str, Summary]:
        """The size and digest of the outputs that hold any page, by site name.

        Sections and unfinished crawls, which stand for no whole site, come only `with_parts`.
        """
        columns = select(sites.c.name, *stage_outputs.c[Summary._fields]).join(stage_outputs)
        query = columns.where(_OF_STAGE, stage_outputs.c.pages > 0).order_by(sites.c.name)
        if not with_parts:
            query = query.where(_IS_WHOLE)
        if names is not None:
            query = query.where(among(sites.c.name, names))
        return {name: Summary(*summary) for name, *summary in connection.execute(query, vars(self))}
