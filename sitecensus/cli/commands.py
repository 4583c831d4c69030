"""The table of commands."""

from importlib import import_module

from cyclopts import App, Group, Parameter

# By section, each command's module. A group of commands, such as `import`, is `import_app` there.
_SECTIONS = {
    "Estimate": {
        "demo": "training",
        "samples": "training",
        "run": "training",
        "predict": "predicting",
        "plan": "planning",
        "similar": "planning",
        "history": "history",
    },
    "Step by step": {
        "crawl": "collecting",
        "import": "importing",
        "extract": "extracting",
        "train": "training",
        "tune": "training",
        "evaluate": "training",
        "diagnose": "diagnosing",
        "study": "studying",
        "export": "keeping",
    },
    "Operate": {
        "status": "keeping",
        "models": "models",
        "serve": "serving",
        "up": "operating",
        "worker": "operating",
        "score": "training",
        "clear": "keeping",
        "forget": "keeping",
    },
}


def build_app(first_word: str = "") -> App:
    """With every command, or just the one that the first word names, which starts sooner."""
    app = App(
        name="sitecensus",
        help="Estimate who reads a web site from its pages alone. Start with `sitecensus demo`.",
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
        suppress_keyboard_interrupt=False,
        result_action="return_none",
    )
    is_command = any(first_word in commands for commands in _SECTIONS.values())
    for title, commands in _SECTIONS.items():
        group = Group.create_ordered(title)
        for place, (name, module_name) in enumerate(commands.items()):
            if is_command and name != first_word:
                continue
            module = import_module(f"sitecensus.cli.{module_name}")
            if (nested := getattr(module, f"{name}_app", None)) is not None:
                nested.group, nested.sort_key = (group,), place
                app.command(nested)
            else:
                app.command(getattr(module, name), group=group, sort_key=place)
    return app
