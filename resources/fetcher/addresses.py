"""Which URLs and addresses may be fetched."""

import re
from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from yarl import URL

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_AZURE_HOST = ip_address("168.63.129.16")  # it counts as global, but is that cloud's channel to its machines
_LOGIN = re.compile(r"^([^/?#]*//)[^/?#]*@")


class FetchError(Exception):
    """Its text completes "... could not be fetched, since", and never quotes the page."""

    def __init__(self, reason: str, status: int = 0) -> None:
        super().__init__(reason)
        self.status = status


def is_public(text: str) -> bool:
    """An IPv6 address that stands for an IPv4 one is judged as that."""
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        inner = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        if inner := inner or address.ipv4_mapped or address.sixtofour:
            return is_public(str(inner))
        return address.is_global and address in _GLOBAL_UNICAST and not address.teredo
    return address.is_global and not address.is_multicast and address != _AZURE_HOST


def is_allowed(url: URL, hosts: Collection[str]) -> bool:
    return url.host_subcomponent in hosts or f"{url.host_subcomponent}:{url.port}" in hosts


def checked(text: str, base: URL | None = None) -> URL:
    """The URL in its one spelling, which is a page's path. Raises FetchError."""
    try:
        url = base.join(URL(text.strip())) if base else URL(text.strip())
        if url.scheme not in ("http", "https"):
            raise FetchError("only URLs that start with http:// or https:// are fetched")
        if url.raw_user is not None or url.raw_password is not None:
            raise FetchError("a URL with a login in it would store that login")
        if not url.host or not text.strip().isprintable() or " " in url.host:
            raise ValueError
        return URL(str(url.origin()) + url.raw_path_qs, encoded=True)
    except ValueError:
        raise FetchError("it is not a valid URL") from None


def page_path(text: str) -> str:
    """For looking a page up: what is no URL stays as it is."""
    try:
        return str(checked(text))
    except FetchError:
        return text


def without_login(text: str) -> str:
    """Fit to store and show. It is still refused."""
    return _LOGIN.sub(r"\1***@", text.encode(errors="replace").decode(), 1)
