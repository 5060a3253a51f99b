"""`savflow mcp`."""

from importlib.util import find_spec

from savflow.commands.data_options import DataOptions, reads_data
from savflow.core.diagnostics import failure


@reads_data
def command(data_options: DataOptions) -> None:
    """Serve this project's commands as tools for an AI agent, over standard input and output."""
    if find_spec("mcp") is None:
        help = 'install it with `pip install "savflow[mcp]"`'
        raise failure("missing-extra", "`savflow mcp` needs the package `mcp`, which is not installed", help)
    from savflow.mcp.server import serve  # only now is the package known to be there

    serve(data_options.project().workspace, data_options.run_options())
