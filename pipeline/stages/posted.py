"""An estimate for pages that are handed over rather than stored."""

from collections.abc import Sequence
from dataclasses import replace

from pipeline.audience.estimates import Estimate
from pipeline.audience.model import AudienceModel
from pipeline.inputs.site_lists import named_site
from pipeline.status import Status
from pipeline.text.junk import junk_status
from pipeline.text.prune import prune_site
from pipeline.text.records import RawPage
from pipeline.text.terms import count_terms


def estimate_posted(
    model: AudienceModel, site: str, pages: Sequence[RawPage], explain: bool = False
) -> Estimate:
    """One site's pages, judged, pruned and counted as stored pages are."""
    verdicts = [junk_status(page) for page in pages]
    usable = [page for page, verdict in zip(pages, verdicts, strict=True) if verdict is Status.OK]
    if not usable:
        return Estimate(site, verdicts[0] if verdicts else Status.TOO_LITTLE_TEXT)
    terms = count_terms(named_site(site) or site, prune_site(usable, model.method))
    return replace(model.predict([terms], explain)[0], site=site)
