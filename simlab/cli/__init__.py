"""The `simlab` command."""


def main() -> None:
    import faulthandler
    import gc
    import io
    import sys

    from simlab.cli.commands import simlab
    from simlab.engine.backends.threads import pin_process

    pin_process()
    faulthandler.enable()  # A crash in a user's compiled code then names its line.
    # Imports and grids make many objects and little garbage, so collect seldom.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        # On Windows, Click would expand the * of a formula to the names of files.
        simlab(prog_name="simlab", windows_expand_args=False)
    finally:
        gc.freeze()  # Spares the collection at exit, which takes a tenth of a second.
