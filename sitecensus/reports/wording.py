"""Figures and statuses in a planner's words, for the reports, the workbook and the app."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime

from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.labels import attribute_columns
from sitecensus.pipeline.lines import STARTER
from sitecensus.pipeline.models.estimates import Basis, Estimate
from sitecensus.pipeline.planning.fit import Fit
from sitecensus.pipeline.planning.inventory import Kind
from sitecensus.pipeline.planning.plans import UNSUITABLE as UNSUITABLE
from sitecensus.pipeline.planning.plans import Part, Plan, Row
from sitecensus.pipeline.planning.shift import Shift
from sitecensus.pipeline.planning.targets import UnknownGroupError
from sitecensus.pipeline.plurals import counted as counted
from sitecensus.pipeline.predictor import NamedModel
from sitecensus.pipeline.status import Status
from sitecensus.reports.cards import REASONS

FITS = {
    Fit.GOOD: "Good fit",
    Fit.AVERAGE: "Average fit",
    Fit.POOR: "Poor fit",
    Fit.UNCERTAIN: "Little evidence",
}
CLASSES: dict[str, str] = {
    **{fit.value: words for fit, words in FITS.items()},
    "unread": "No estimate",
    Kind.APP: "Apps",
    Kind.VIDEO_CHANNEL: "Video channels",
    Kind.UNDISCLOSED: "Undisclosed",
    Kind.INVALID: "Not web addresses",
}
_KINDS = {
    Kind.APP: ("App", "An app has no pages to read."),
    Kind.VIDEO_CHANNEL: ("Video channel", "A video or channel has no pages of its own."),
    Kind.UNDISCLOSED: ("Undisclosed", "The ad platform does not say where these ads ran."),
    Kind.INVALID: ("Not a site", REASONS[Status.INVALID_SITE]),
}
_STAGES = {Status.PARTIAL: "Cut short: ", Status.UNFINISHED: "So far: "}


def class_of(row: Row) -> str:
    """A key of CLASSES."""
    if row.target:
        return row.target.fit.value
    return "unread" if row.estimate else row.placement.kind.value


def mark_of(row: Row) -> str | None:
    return "unsuitable" if row.is_unsuitable else "sensitive" if row.sensitive else None


def breakdown(plan: Plan) -> dict[str, Part]:
    """By key of CLASSES, for those that the plan has."""
    return _parts(plan, class_of, CLASSES)


def marked(plan: Plan) -> dict[str, Part]:
    return _parts(plan, mark_of, ("unsuitable", "sensitive"))


def _parts(plan: Plan, key_of: Callable[[Row], str | None], keys: Iterable[str]) -> dict[str, Part]:
    rows = defaultdict(list)
    for row in plan.rows:
        rows[key_of(row)].append(row)
    return {key: plan.part(rows[key]) for key in keys if key in rows}


def label(row: Row) -> str:
    if row.target:
        return FITS[row.target.fit]
    return "No estimate" if row.estimate else _KINDS[row.placement.kind][0]


def row_basis(row: Row) -> str:
    """What its figures rest on, or why it has none."""
    if not row.estimate:
        return _KINDS[row.placement.kind][1]
    if not row.target:
        return REASONS[row.estimate.status]
    return basis(row.estimate) + " from the whole site" * row.is_from_whole_site


def basis(estimate: Estimate) -> str:
    return _STAGES.get(estimate.status, "") + _amount_read(estimate)


def _amount_read(estimate: Estimate) -> str:
    text = f"{counted(estimate.pages, 'page')}, {counted(estimate.words, 'word')}"
    if estimate.is_foreign:
        text += " in another language"
    if estimate.basis is Basis.MEASURED:
        return f"Measured audience and {text}" if estimate.words else "Measured audience"
    return f"Only {counted(estimate.words, 'word')}" if estimate.basis is Basis.FEW_WORDS else text


def about(row: Row) -> str:
    """A placement's topics, and anything unusual in what its figures rest on."""
    topics = ", ".join(row.estimate.topics) if row.estimate else ""
    is_usual = row.estimate and row.estimate.basis is Basis.PAGES and not row.is_from_whole_site
    if is_usual and topics and row.status is Status.OK:
        return topics
    return " · ".join(filter(None, [topics, row_basis(row)]))


def headline(plan: Plan) -> str:
    found = plan.totals.target
    if not found:
        return "No placement in this plan has an estimate yet."
    if not plan.target.weights:
        return "Everyone is on target. Name a narrower audience to see which placements fit it."
    who = plan.target.name[0].upper() + plan.target.name[1:]
    return (
        f"{who} make up an estimated {found.share:.1%} of this plan's audience, "
        f"against {found.average:.1%} on the average site."
    )


def shift_summary(plan: Plan, shift: Shift) -> str:
    moved = (
        money(shift.moved, plan.currency)
        if shift.is_priced
        else f"{compact(shift.moved)} impressions"
    )
    return (
        f"Moving {moved} from {counted(len(shift.cuts), 'placement')} to "
        f"{len(shift.raises):,} with a better fit would add about {compact(shift.gain)} on-target "
        f"impressions, or {shift.gain_share:.0%}{', for the same cost' if shift.is_priced else ''}."
    )


def source(named: NamedModel) -> str:
    """Whose audiences the estimates are of."""
    if named.version == STARTER:
        return "Estimates come from the built-in model, which describes US adults in 2022."
    return f"Estimates come from model {named.version}, which learned from measured audiences."


def refusal(error: InputError) -> str:
    if isinstance(error, UnknownGroupError):
        return f"There are no estimates for “{error.typed}”. {coverage(error.groups)}"
    if error.source == "target":
        return f"The target {error.cause}."
    text = str(error) if error.source else error.cause
    return f"{text[:1].upper()}{text[1:]}."


def coverage(groups: Sequence[str]) -> str:
    """What a target may name."""
    parts = [
        f"{attribute} ({', '.join(groups[at].partition(':')[2] for at in own)})"
        for attribute, own in attribute_columns(groups).items()
    ]
    return f"Estimates cover {' and '.join(parts)}."


def compact(number: float) -> str:
    """Three digits and a letter: 6.49M."""
    rounded = float(f"{number:.3g}")
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e4, "K")):
        if abs(rounded) >= size:
            return f"{rounded / (1e3 if letter == 'K' else size):g}{letter}"
    return f"{number:,.0f}"


def money(amount: float, currency: str, decimals: int | None = None) -> str:
    """Without `decimals`, large amounts are whole."""
    digits = f"{abs(amount):,.{2 * (abs(amount) < 100) if decimals is None else decimals}f}"
    sign = "−" * (amount < 0)
    return f"{sign}{digits} {currency}" if currency[-1:].isalpha() else f"{sign}{currency}{digits}"


def day(when: date) -> str:
    return f"{when.day} {when:%B %Y}"


def moment(when: datetime) -> str:
    when = when.astimezone(UTC)
    return f"{day(when)}, {when:%H:%M} UTC"
