"""The routes for people: the planner's page, and the OpenAPI description as a page."""

from importlib.resources import files

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import HTMLResponse, Response
from pydantic import Field

from sitecensus.reports.cards import card_of
from sitecensus.reports.page import render
from sitecensus.service.answers import Answer, Answers
from sitecensus.service.crawl_queue import CrawlState
from sitecensus.service.pasted import read_pasted
from sitecensus.service.schemas import MAX_ADDRESS_LENGTH, Schema

MAX_CARDS = 200
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Typed(Schema):
    text: str = Field(max_length=MAX_CARDS * MAX_ADDRESS_LENGTH)


class ShownCard(Schema):
    site: str
    html: str
    is_pending: bool


class Cards(Schema):
    cards: list[ShownCard]
    notice: str | None
    left_out: list[str]


def page_routes(answers: Answers, needs_token: bool) -> APIRouter:
    routes = APIRouter(include_in_schema=False)
    script = files("sitecensus.service").joinpath("planner.js").read_bytes()

    @routes.get("/")
    def planner() -> HTMLResponse:
        page = render("planner.html", needs_token=needs_token, max_cards=MAX_CARDS)
        return HTMLResponse(page, headers=_HEADERS)

    @routes.get("/planner.js")
    def planner_script() -> Response:
        return Response(script, media_type="text/javascript", headers=_HEADERS)

    @routes.post("/cards")
    def cards(typed: Typed) -> Cards:
        entries, left_out = read_pasted(typed.text)
        if not entries:
            raise HTTPException(422, "Type at least one site, such as example.com.")
        if len(entries) > MAX_CARDS:
            raise HTTPException(422, f"That is {len(entries):,} sites; the most is {MAX_CARDS}.")
        if max(map(len, entries)) > MAX_ADDRESS_LENGTH:
            raise HTTPException(422, f"An address is over {MAX_ADDRESS_LENGTH:,} characters long.")
        found = answers.stored(entries, explain=True, offline=False)
        notice = found[0].named.notice
        return Cards(cards=list(map(_shown, found)), notice=notice, left_out=left_out)

    # FastAPI's own page would load Swagger UI from a CDN.
    @routes.get("/docs")
    def docs(request: Request) -> HTMLResponse:
        return HTMLResponse(render("openapi.html", api=request.app.openapi()), headers=_HEADERS)

    return routes


def _shown(answer: Answer) -> ShownCard:
    card = card_of(answer.estimate, answer.named)
    return ShownCard(
        site=answer.estimate.site,
        html=render("planner_card.html", card=card, crawl=answer.crawl),
        is_pending=answer.crawl in (CrawlState.UNDER_WAY, CrawlState.QUEUE_FULL),
    )
