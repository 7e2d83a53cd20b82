"""One HTTP request, under the limits, to an address that was checked just before connecting."""

import asyncio
import socket
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any, NamedTuple

import aiohttp
from yarl import URL

from noesis_assets.config.settings import WebSettings
from noesis_assets.resources.fetcher.addresses import FetchError, is_allowed, is_public

AGENT = "Noesis"
SUCCESSES = (200, 203)


class Response(NamedTuple):
    url: URL
    status: int
    headers: Mapping[str, str]
    data: bytes  # of a success; longer than the limit if it was cut off


def request(url: URL, headers: dict[str, str], settings: WebSettings, most_bytes: int) -> Response:
    """Follows no redirect, and uses no proxy, which would hide the address. Raises FetchError."""
    refused = []

    def open_socket(found: Any) -> socket.socket:
        family, kind, protocol, _, (address, *_) = found
        if not (is_allowed(url, settings.allow_hosts) or is_public(address)):
            refused.append(address)
            raise PermissionError
        return socket.socket(family, kind, protocol)

    async def get() -> Response:
        async with (
            aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(socket_factory=open_socket),
                timeout=aiohttp.ClientTimeout(total=settings.timeout_seconds),
                headers={"User-Agent": f"{AGENT}/{version('noesis')}"},
                max_field_size=65536,  # a Content-Security-Policy can be that long
            ) as session,
            session.get(url, headers=headers, allow_redirects=False) as reply,
        ):
            data = bytearray()
            while (
                reply.status in SUCCESSES
                and len(data) <= most_bytes
                and (part := await reply.content.read(65536))
            ):
                data += part
            return Response(url, reply.status, reply.headers, bytes(data))

    try:
        return asyncio.run(get())
    except TimeoutError:
        reason = f"it took over {settings.timeout_seconds:g} s (web.timeout_seconds)"
    except aiohttp.ClientConnectorDNSError:
        reason = f"the host {url.raw_host} is not known"
    except aiohttp.ClientSSLError:
        reason = f"{url.raw_host} has no valid certificate"
    except aiohttp.ClientConnectorError:
        private = f"{url.raw_host} has a private address, and is not in web.allow_hosts"
        reason = private if refused else f"{url.raw_authority} cannot be reached"
    except aiohttp.InvalidURL, UnicodeError:
        reason = "it is not a valid URL"
    except aiohttp.ClientError, OSError:
        reason = "its server's reply was broken or cut off"
    raise FetchError(reason)
