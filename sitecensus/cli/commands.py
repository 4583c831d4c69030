"""The table of commands."""

from collections.abc import Callable

from cyclopts import App, Group, Parameter

from sitecensus.cli import (
    collecting,
    diagnosing,
    history,
    keeping,
    models,
    operating,
    planning,
    predicting,
    serving,
    studying,
    training,
)

app = App(
    name="sitecensus",
    help="Estimate who reads a web site from its pages alone. Start with `sitecensus demo`.",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
    result_action="return_none",
)

import_app = App(name="import", help="Bring in labels, pages, page weights or an ontology.")
import_app.command(collecting.import_labels, "labels")
import_app.command(collecting.import_panel, "panel")
import_app.command(collecting.import_pages, "pages")
import_app.command(collecting.import_weights, "weights")
import_app.command(history.import_ontology, "ontology")

_SECTIONS: dict[str, list[Callable[..., object]]] = {
    "Estimate": [
        *(training.demo, training.samples, training.run, predicting.predict),
        *(planning.plan, planning.similar, history.history_app),
    ],
    "Step by step": [
        *(collecting.crawl, import_app, collecting.extract),
        *(
            training.train,
            training.tune,
            training.evaluate,
            diagnosing.diagnose,
            studying.study,
            keeping.export,
        ),
    ],
    "Operate": [
        *(keeping.status, models.models_app, serving.serve, operating.up, operating.worker),
        *(training.score, keeping.clear, keeping.forget),
    ],
}
for _title, _commands in _SECTIONS.items():
    _group = Group.create_ordered(_title)
    for _place, _command in enumerate(_commands):
        if isinstance(_command, App):
            _command.group, _command.sort_key = (_group,), _place
            app.command(_command)
        else:
            app.command(_command, group=_group, sort_key=_place)
