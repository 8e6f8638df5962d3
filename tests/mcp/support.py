from contextlib import contextmanager
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client

from asp_policy import Policy
from asp_policy._mcp.server import ToolServer, tools_for
from asp_policy._mcp.tools import PolicyStore
from asp_policy._service.queries import QuerySettings

RULES = Path(__file__).parents[2] / "rules"
TRAVEL = Policy.load(RULES / "travel.lp")
TOOLS = tools_for([TRAVEL.name])
TRAVEL_TEXT = (RULES / "travel.lp").read_text("utf-8")


class Agent:
    """The SDK's client, in this process."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def start(self, tool, /, **arguments):
        return self.portal.start_task_soon(self.client.call_tool, tool, arguments)

    def reply(self, tool, /, **arguments):
        return self.start(tool, **arguments).result()

    def call(self, tool, /, **arguments):
        reply = self.reply(tool, **arguments)
        assert not reply.is_error, reply.content[1].text
        return reply.structured_content

    def refusal(self, tool, /, **arguments):
        reply = self.reply(tool, **arguments)
        assert reply.is_error, reply.content[1].text
        assert reply.structured_content["error"]["code"] != "internal"
        return reply.content[1].text


@contextmanager
def connected(*policies, **settings):
    client = Client(ToolServer(PolicyStore(policies), QuerySettings(**settings)).server)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client)
