"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence

from sitecensus.cli.output import note


def main(arguments: Sequence[str] | None = None) -> None:
    # Our matrices are small, so further BLAS threads only spin on cores that Postgres needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Or Python would search every imported module for garbage on its way out.
    atexit.register(gc.freeze)
    # Imports and long lists make many objects and little garbage; collecting took a tenth of each.
    gc.set_threshold(20_000)
    from sitecensus.cli.commands import build_app

    words = sys.argv[1:] if arguments is None else arguments
    app = build_app(*words[:1])

    # A service manager's stop request unwinds like Ctrl-C, closing runs and child processes.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # So does closing the terminal, unless the command runs under nohup.
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        app(words)
    except KeyboardInterrupt:
        note("Stopped. What was stored is kept.")
        sys.exit(130)
    except BrokenPipeError:
        pass  # The reader has gone, as `head` does.
    except Exception as error:
        from sitecensus.cli.failures import failure_line

        if (message := failure_line(error)) is None:
            raise
        note(f"sitecensus: {message}")
        sys.exit(1)
    finally:
        try:
            sys.stdout.flush()
        except OSError:
            # Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
