"""The names and addresses by which this machine is reached."""

import ipaddress
import socket

import ifaddr

LOOPBACK_NAMES = ("localhost", "127.0.0.1")


def network_addresses() -> list[str]:
    """Read from the interfaces each time, because Wi-Fi may come up after the server."""
    addresses = (address.ip for adapter in ifaddr.get_adapters() for address in adapter.ips)
    return [ip for ip in addresses if isinstance(ip, str) and not ipaddress.ip_address(ip).is_loopback]


def own_names() -> list[str]:
    name = socket.gethostname().lower()
    return [name, name.partition(".")[0] + ".local"]


def network_urls(port: int) -> list[str]:
    return [f"https://{host}:{port}/" for host in (*network_addresses(), own_names()[1])]
