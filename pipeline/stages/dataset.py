"""The labelled sites of one training run, fixed at its start."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import TYPE_CHECKING

import numpy as np
from sqlalchemy import Connection

from sitecensus.pipeline.errors import NotEnoughDataError, StoreError
from sitecensus.pipeline.evaluation.folds import assign_folds
from sitecensus.pipeline.features.profiles import SiteProfile, profile_of
from sitecensus.pipeline.features.site_terms import SiteTerms
from sitecensus.pipeline.labels import Labels, check_group_count
from sitecensus.pipeline.models.archive import pack, unpacked
from sitecensus.pipeline.models.model import Site
from sitecensus.pipeline.pruning.prune import Pruner
from sitecensus.pipeline.stages.counting import read_terms, terms_stage
from sitecensus.pipeline.stages.linking import INLINKS
from sitecensus.pipeline.stages.pooling import profile_stage, unpooled_shards
from sitecensus.pipeline.store.database import open_store
from sitecensus.pipeline.store.labels import load_labels
from sitecensus.pipeline.store.sites import opted_out_of_training, page_checksums

if TYPE_CHECKING:
    from sitecensus.pipeline.models.regressor import Regressor

MIN_SITES = 10
# A stored profile's reading doubles its size, which more sites than this cannot afford.
_SITES_WITH_READINGS = 5000

# The sites last loaded, by digest, so that a process reads them once for all its folds.
_loaded: dict[tuple[str, int, type], list[Site]] = {}


@dataclass(frozen=True)
class Dataset:
    pruner: Pruner
    labels: Labels
    """Only the sites that have text, each with its fold."""
    page_digests: list[int]
    digest: str
    """See `data_digest`."""
    pages: int
    sites_without_text: int
    sites_opted_out: int
    """Labelled, but their publishers ask that no model be trained on them."""

    def sites(self, estimator: "Regressor") -> list[Site]:
        """In the form that the method trains on."""
        if (key := (self.digest, hash(tuple(self.page_digests)), type(estimator))) not in _loaded:
            release_sites()
            read = self.read_profiles if estimator.training_form is profile_of else self.read_sites
            _loaded[key] = list(map(estimator.training_form, read()))
        return _loaded[key]

    def read_sites(self) -> Iterator[SiteTerms]:
        """Stream the sites' counts, in the order of the labels."""
        with self._unchanged() as (connection, ids):
            yield from (terms for _, terms in read_terms(connection, ids, self.pruner))

    def read_profiles(self) -> Iterator[SiteProfile]:
        """The same, pooled. Stored profiles spare each fold a pass over the word table."""
        with self._unchanged() as (connection, ids):
            if len(ids) > _SITES_WITH_READINGS or unpooled_shards(connection, self.pruner, ids):
                counted = read_terms(connection, ids, self.pruner)
                yield from (profile_of(terms) for _, terms in counted)
            else:
                stored = profile_stage(self.pruner).read(connection, ids)
                yield from (SiteProfile.from_bytes(output.data) for output in stored)

    @contextmanager
    def _unchanged(self) -> Iterator[tuple[Connection, list[int]]]:
        """A snapshot in which the sites are as the run found them, and their ids."""
        with open_store().connect() as connection:
            connection.execution_options(isolation_level="REPEATABLE READ")
            now = terms_stage(self.pruner).summaries(connection, self.labels.sites)
            found = [now[site] for site in self.labels.sites if site in now]
            if [summary.digest for summary in found] != self.page_digests:
                raise StoreError("a labelled site's pages changed during training; train again")
            yield connection, [summary.site_id for summary in found]

    def to_bytes(self) -> bytes:
        labels = self.labels
        header = vars(self) | {"labels": [labels.sites, labels.groups]}
        arrays = {"shares": labels.shares, "visitors": labels.visitors, "folds": labels.folds}
        return pack("data set", {"fields": header}, arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Dataset":
        with unpacked("data set", data) as (header, arrays):
            sites, groups = map(tuple, header["fields"]["labels"])
            return cls(**header["fields"] | {"labels": Labels(sites, groups, **arrays)})


def assemble(connection: Connection, source: str, estimator: "Regressor") -> Dataset:
    """Join a source's labels to the counted sites, and give each its fold."""
    labels = load_labels(connection, source)
    check_group_count(f"label source {source!r}", labels.groups)
    opted_out = opted_out_of_training(connection, labels.sites)
    labels = labels.take(np.array([site not in opted_out for site in labels.sites]))
    counted = terms_stage(estimator.pruner).summaries(connection, labels.sites)
    usable = labels.take(np.array([site in counted for site in labels.sites]))
    require_enough(len(usable), len(labels), len(opted_out))
    summaries = [counted[site] for site in usable.sites]
    dataset = Dataset(
        estimator.pruner,
        usable,
        page_digests=[summary.digest for summary in summaries],
        digest=data_digest(connection, labels),
        pages=sum(summary.pages for summary in summaries),
        sites_without_text=len(labels) - len(usable),
        sites_opted_out=len(opted_out),
    )
    # Where the folds run in other processes, this one need not hold every page.
    sites = dataset.sites(estimator) if estimator.fits_in_threads else dataset.read_profiles()
    return replace(dataset, labels=assign_folds(list(map(profile_of, sites)), usable))


def data_digest(connection: Connection, labels: Labels) -> str:
    """Of labels and their sites' stored pages and inlinks, whatever method reads them."""
    labels = labels.with_groups(sorted(labels.groups)).take(np.argsort(labels.sites))
    inlinks = {name: s.digest for name, s in INLINKS.summaries(connection, labels.sites).items()}
    stored = [labels.sites, labels.groups, page_checksums(connection, labels.sites), inlinks]
    figures = np.column_stack([labels.shares, labels.visitors, labels.folds]).round(9)
    content = json.dumps(stored, sort_keys=True).encode() + np.nan_to_num(figures, nan=-1).tobytes()
    return blake2b(content, digest_size=12).hexdigest()


def require_enough(usable: int, labelled: int, opted_out: int = 0) -> None:
    if opted_out and usable < MIN_SITES:
        raise NotEnoughDataError(
            f"too few sites: {opted_out} labelled sites say ai-train=no, {usable} others have "
            f"text, and training needs {MIN_SITES}"
        )
    if labelled < MIN_SITES:
        raise NotEnoughDataError(
            f"too few sites: {labelled} have labels; training needs {MIN_SITES}"
        )
    if usable < MIN_SITES:
        raise NotEnoughDataError(
            f"too few sites: {usable} of the {labelled} labelled have text, and training "
            f"needs {MIN_SITES}; see `sitecensus status`, then `crawl` or `import pages`"
        )


def release_sites() -> None:
    _loaded.clear()
