"""The parts of the app's screens, as HTML from the reports' own templates. Not part of the API."""

import re
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse

from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.inputs.site_lists import named_site
from sitecensus.pipeline.planning.fit import target_evidence, target_notes, target_shares
from sitecensus.pipeline.planning.inventory import Kind
from sitecensus.pipeline.planning.placements import PlacementList
from sitecensus.pipeline.planning.sections import sections_of
from sitecensus.pipeline.planning.targets import EVERYONE, example_targets, parse_target
from sitecensus.pipeline.predictor import NamedModel, estimate_entries, stored_pages
from sitecensus.pipeline.stages.similar import find_similar
from sitecensus.pipeline.status import Status
from sitecensus.reports import wording
from sitecensus.reports.cards import card_of
from sitecensus.reports.page import macros, render
from sitecensus.reports.plan import summary_parts
from sitecensus.service.answers import Answers
from sitecensus.service.saved_plans import OpenedPlan, SavedPlans
from sitecensus.service.schemas import Address

_SIMILAR_ON_A_SITES_PAGE, _SIMILAR_FOUND = 8, 100
_PRIVATE = {"Cache-Control": "no-store"}


def view_routes(answers: Answers, saved: SavedPlans) -> APIRouter:
    routes = APIRouter(prefix="/views", include_in_schema=False)

    @routes.get("/targets")
    def targets() -> dict[str, Any]:
        groups = answers.champions.current().model.groups
        return {"examples": example_targets(groups), "coverage": wording.coverage(groups)}

    @routes.get("/plans/{plan_id}")
    def plan(plan_id: str) -> JSONResponse:
        return JSONResponse(_plan_view(saved.open(plan_id)), headers=_PRIVATE)

    @routes.get("/site")
    def site(site: Annotated[Address, Query()], target: str = EVERYONE) -> dict[str, Any]:
        entry = _entries(site)[0]
        crawl = saved.crawls([entry], offline=True).get(entry)
        is_pending = bool(crawl and crawl.state)
        parts = _site_parts(answers, answers.champions.current(), entry, target, is_pending)
        html = render("app_site.html", crawl=crawl, wording=wording, **parts)
        has_similar = bool(parts["card"].estimate.words) and not is_pending
        name = entry.removeprefix("http://")
        return {"name": name, "html": html, "is_pending": is_pending, "has_similar": has_similar}

    @routes.post("/site/retry")
    def read_a_site(site: Annotated[Address, Query()]) -> dict[str, int]:
        return {"queued": answers.queue.retry(_entries(site)[:1])}

    @routes.get("/similar")
    def similar(sites: str = "", target: str = "", beside_site: bool = False) -> dict[str, Any]:
        model = answers.champions.current().model
        wanted = parse_target(target, model.groups)
        seeds = _entries(sites) if sites.strip() else []
        if not seeds and not wanted.weights:
            raise InputError("", "type a target audience, some sites, or both")
        top = _SIMILAR_ON_A_SITES_PAGE if beside_site else _SIMILAR_FOUND
        aim = wanted if wanted.weights else None
        found = find_similar(answers.engine, model, seeds, aim, top, by_target=not beside_site)
        html = str(macros("app_similar.html").similar_sites(found, wording))
        return {"html": html, "sites": [one.estimate.site for one in found.sites]}

    return routes


def _entries(typed: str) -> list[str]:
    listed = PlacementList.of(re.findall(r"[^\s,;]+", typed) or [typed])
    for placement in listed.placements:
        if placement.kind is not Kind.SITE:
            raise InputError("", f"“{placement.name[:60]}” is not a web site, such as example.com")
    return listed.entries


def _plan_view(opened: OpenedPlan) -> dict[str, Any]:
    found, link = opened.found, f"#/plan/{opened.id}/site/"
    parts, shared = summary_parts(found), macros("plan_parts.html")
    table, rows = parts["table"], []
    for rank, row in enumerate(found.plan.rows):
        crawl = opened.crawls.get(row.placement.entry)
        topics = row.estimate.topics if row.estimate else ()
        words = [*row.placement.listed_as, row.placement.name, *topics, *row.sensitive]
        rows.append({
            "key": f"{row.placement.kind} {row.placement.name}",
            "html": str(shared.placement(row, table, wording, link, crawl=crawl)),
            "values": table.values(row) | {"rank": rank, "name": row.placement.name.lower()},
            "tags": [wording.class_of(row), wording.mark_of(row)],
            "text": " ".join(words).lower(),
        })  # fmt: skip
    filters = [
        (key, wording.CLASSES.get(key, key.capitalize()), part.placements)
        for key, part in (parts["breakdown"] | parts["marked"]).items()
    ]
    return {
        "name": found.name,
        "target": found.plan.target.name,
        "target_notes": " ".join(target_notes(found.plan.target, found.named.model)),
        "progress": opened.progress(),
        "has_failures": any(crawl.tried_at and not crawl.state for crawl in opened.crawls.values()),
        "summary": render("plan_summary.html", link=link, **parts),
        "heading": str(shared.heading(table, is_sortable=True)),
        "explained": str(shared.explained(found, wording)),
        "filters": filters,
        "rows": rows,
    }


def _site_parts(
    answers: Answers, named: NamedModel, entry: str, typed_target: str, is_pending: bool
) -> dict[str, Any]:
    engine, model, whole = answers.engine, named.model, named_site(entry) or entry
    target = parse_target(typed_target, model.groups)
    (estimate,) = estimate_entries(engine, model, [entry], True, [entry] if is_pending else [])
    if is_pending and estimate.pages:
        estimate = replace(estimate, status=Status.UNFINISHED)
    ((_, pages),) = next(stored_pages(engine, model.pruner, [whole]))
    names = [] if isinstance(pages, Status) else [whole, *sections_of(whole, pages.urls)]
    if names and not entry.endswith(whole):
        names = list(dict.fromkeys([*names, entry.removeprefix("http://")]))
    # A crawl reads a sample of a site, and so of each of its sections.
    sections = [
        one for one in estimate_entries(engine, model, names, provisional=names) if one.shares
    ]
    own, *fits = target_shares(target, model, [estimate, *sections])
    return {
        "named": named,
        "card": card_of(estimate, named),
        "target": target,
        "fit": own if target.weights else None,
        "evidence": target_evidence(target, estimate),
        "sections": [(card_of(one, named), fit) for one, fit in zip(sections, fits, strict=True)],
    }
