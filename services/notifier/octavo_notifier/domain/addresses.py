"""Which addresses a customer's webhook may reach. Otherwise anyone could have us call into our own network."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network

_GLOBAL_UNICAST, _NAT64 = IPv6Network("2000::/3"), IPv6Network("64:ff9b::/96")
_NOT_PUBLIC = (
    IPv4Network("192.0.0.0/24"),  # older Pythons call most of it global
    IPv4Network("168.63.129.16/32"),  # a public number, which inside Azure is the host's own agent
    IPv6Network("2001::/23"),  # Teredo and other tunnels
)


def reachable(address: IPv4Address | IPv6Address, allowed: Iterable[IPv4Network | IPv6Network] = ()) -> bool:
    if isinstance(address, IPv6Address):  # one that wraps an IPv4 address ends up there
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if any(address in network for network in allowed):
        return True
    if address.is_multicast or any(address in network for network in _NOT_PUBLIC):
        return False
    return address.is_global and (address.version == 4 or address in _GLOBAL_UNICAST)
