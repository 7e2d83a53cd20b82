"""`noesis mcp`, through the SDK's own client."""

import asyncio
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from noesis_assets.server.mcp_tools import MOST_CHARS


@pytest.mark.slow
def test_the_tools_read_and_are_bounded(world):
    world.model = None
    world.configure(summaries={"enabled": True})
    world.write("lib.py", 'def eat():\n    """Finds clams."""\n\ndef live():\n    eat()\n')
    world.write("many.py", "def hub(): pass\n" + "".join(f"def user_{n}(): hub()\n" for n in range(300)))
    long = '\t"é ' * 9000 + "\nlast line"
    world.write("long.txt", long)
    world.sync()
    revision = world.workspace().layout.revision()
    command = StdioServerParameters(
        command=sys.executable,
        args=["-m", "noesis_assets", "mcp", "--home", str(world.home)],
        env=dict(os.environ),
    )

    async def talk():
        async with Client(command) as client:

            async def call(name, **arguments):
                result = await client.call_tool(name, arguments)
                text = result.content[0].text
                assert len(text) <= MOST_CHARS
                return text if result.is_error else json.loads(text)

            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools if tool.annotations.read_only_hint} == {
                "search",
                "read_document",
                "summary",
                "callers",
                "callees",
                "freshness",
            }
            hit = (await call("search", query="looking for shellfish", path="*.py"))["items"][0]
            assert (hit["path"], hit["start_line"]) == ("lib.py", 1)
            assert (await call("read_document", document="lib.py", start_line=4, end_line=4))[
                "text"
            ] == "def live():"
            text, part = "", {"next_offset": 0}
            while "next_offset" in part:
                part = await call("read_document", document="long.txt", offset=part["next_offset"])
                text += part["text"]
            assert text == long
            assert [item["kind"] for item in (await call("summary", of="lib.py"))["items"]] == [
                "file",
                "function",
                "function",
            ]
            assert [item["name"] for item in (await call("callees", symbol="live"))["items"]] == ["eat"]
            many = await call("callers", symbol="hub")
            assert len(many["items"]) + many["items_left_out"] == 300
            world.write("new.md", "otter")
            source, problem = (await call("freshness"))["items"]
            assert (source["fresh"], problem["path"]) == (False, "new.md")
            assert "no document" in await call("read_document", document=str(world.home / "noesis.toml"))
            assert "empty" in await call("search", query=" ")

    asyncio.run(talk())
    assert world.workspace().layout.revision() == revision
