"""The Python client, at a URL or behind a command. It prints the revision, and the result of each call on its input."""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters


async def main(command: str, *args: str) -> None:
    async with Client(StdioServerParameters(command=command, args=list(args)) if args else command) as client:
        print(client.protocol_version)
        page = await client.list_tools()
        while page.next_cursor is not None:
            page = await client.list_tools(cursor=page.next_cursor)
        for name, arguments in json.load(sys.stdin):
            result = await client.call_tool(name, arguments)
            print(result.is_error, result.content[0].text)


asyncio.run(main(*sys.argv[1:]))
