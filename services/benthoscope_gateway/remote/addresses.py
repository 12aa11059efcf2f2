"""Checks the addresses that users give, so that none leads into the server's own network."""

import ipaddress
import socket
from collections.abc import Collection

import httpx

from benthoscope.errors import ForbiddenError, InvalidInputError

_PORTS = {"http": 80, "https": 443}
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")


def parse_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except (httpx.InvalidURL, UnicodeError):
        url = httpx.URL()
    if url.scheme not in _PORTS or not url.host or url.userinfo or (url.port or 0) > 65535:
        raise InvalidInputError("A URL must start with http:// or https://, and hold no password")
    return url


def origin_of(url: httpx.URL) -> tuple[str, str, int]:
    return url.scheme, url.raw_host.decode(), url.port or _PORTS[url.scheme]


def is_allowed(url: httpx.URL, allowed_hosts: Collection[str]) -> bool:
    _, host, port = origin_of(url)
    host = f"[{host}]" if ":" in host else host
    return bool({host, f"{host}:{port}"} & {allowed.lower() for allowed in allowed_hosts})


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        # These carry an IPv4 address inside.
        if inner := address.ipv4_mapped or address.sixtofour:
            return is_public(str(inner))
        if address in _NAT64:
            return is_public(str(ipaddress.IPv4Address(int(address) & 0xFFFFFFFF)))
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast


def resolve(url: httpx.URL, allowed_hosts: Collection[str]) -> list[str]:
    """Return a host's checked addresses. Connect to these, as the name could change its target."""
    _, host, port = origin_of(url)
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not is_allowed(url, allowed_hosts) and not all(map(is_public, addresses)):
        raise ForbiddenError(
            f"{url.netloc.decode()} is not a public address. "
            "The operator can allow it in BENTHOSCOPE_ALLOWED_HOSTS"
        )
    return addresses
