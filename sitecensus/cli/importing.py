"""The group of `import` commands."""

from cyclopts import App

from sitecensus.cli import collecting, history

import_app = App(name="import", help="Bring in labels, pages, page weights or an ontology.")
import_app.command(collecting.import_labels, "labels")
import_app.command(collecting.import_panel, "panel")
import_app.command(collecting.import_pages, "pages")
import_app.command(collecting.import_weights, "weights")
import_app.command(history.import_ontology, "ontology")
