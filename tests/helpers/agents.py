"""A real MCP client, talking to `savflow mcp` in a process of its own."""

import contextlib
import os
from typing import NamedTuple

import pytest

from support import SAVFLOW

mcp = pytest.importorskip("mcp")


class Agent(NamedTuple):
    portal: object
    client: object

    def __call__(self, tool, failed=False, **arguments):
        """Calls a tool, asserts whether it failed, and gives its text."""
        result = self.portal.call(self.client.call_tool, tool, arguments)
        [content] = result.content
        assert result.is_error == failed, content.text
        assert "internal error" not in content.text
        return content.text

    def refused(self, tool, **arguments):
        text = self(tool, failed=True, **arguments)
        assert "path-refused" in text, text
        return text


@contextlib.contextmanager
def agent_of(project, *options, **variables):
    from anyio.from_thread import start_blocking_portal

    program, *arguments = *SAVFLOW, "-C", str(project.root), "mcp", *options
    server = mcp.StdioServerParameters(command=program, args=arguments, env={**os.environ, **variables})
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(mcp.Client(server)) as client:
        yield Agent(portal, client)
