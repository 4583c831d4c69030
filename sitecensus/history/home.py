"""What a home adds to a profile, if there is a home. Nothing here creates or downloads one."""

import logging
from collections.abc import Iterable
from typing import NamedTuple

from sitecensus.pipeline.errors import InputError, ModelError, StoreError
from sitecensus.pipeline.history.methods import person_method
from sitecensus.pipeline.history.ontology import BUILT_IN, Ontology, built_in
from sitecensus.pipeline.history.page_texts import StoredTexts
from sitecensus.pipeline.history.person_model import PersonModel
from sitecensus.pipeline.history.records import Page
from sitecensus.pipeline.settings import Settings
from sitecensus.pipeline.store.binaries import is_fetched


class Stored(NamedTuple):
    texts: StoredTexts
    person_model: PersonModel | None
    ontology: Ontology | None


def read_home(
    histories: Iterable[Iterable[Page]], method: str | None, ontology: str | None = None
) -> Stored:
    """A store that is out of reach is an error only if something in it was asked for by name."""
    if method:
        person_method(method)
    is_imported = ontology is not None and ontology not in BUILT_IN
    settings = Settings()
    if settings.database_url or (settings.home / "postgres" / "data").exists():
        try:
            if not (settings.database_url or settings.postgres_binaries or is_fetched()):
                raise StoreError("PostgreSQL is not here yet; `sitecensus status` fetches it")
            return _read_store(histories, method, ontology)
        except StoreError as error:
            if method or is_imported:
                raise
            logging.getLogger(__name__).warning("Going on without stored data: %s", error)
    if method:
        raise ModelError(f"no such person model; run `sitecensus history train --method {method}`")
    if is_imported:
        raise InputError(str(ontology), f"is no ontology; these are: {', '.join(BUILT_IN)}")
    return Stored(StoredTexts({}, {}), None, built_in(ontology) if ontology else None)


def _read_store(
    histories: Iterable[Iterable[Page]], method: str | None, ontology: str | None
) -> Stored:
    from sitecensus.pipeline.store.database import open_store
    from sitecensus.pipeline.store.ontologies import load_ontology
    from sitecensus.pipeline.store.person_models import load_person_model
    from sitecensus.pipeline.store.visited_pages import stored_texts

    with open_store().connect() as connection:
        concepts = load_ontology(connection, ontology) if ontology else None
        model = load_person_model(connection, method)
        return Stored(stored_texts(connection, list(map(list, histories))), model, concepts)
