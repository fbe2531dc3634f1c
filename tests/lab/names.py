"""Name resolution. A name resolves where an /etc/hosts lists it. Only the 3.x masters have a DNS server too."""

from tests.lab import addresses

RESOLVER_FILES = {
    "/etc/resolv.conf": f"nameserver {addresses.LOOPBACK}\n",
    "/etc/nsswitch.conf": "passwd: files\ngroup: files\nshadow: files\nhosts: files dns\n",
    "/etc/host.conf": "multi on\n",
}


def hosts_file(names):
    """The text of an /etc/hosts for a mapping of each name to its addresses."""
    entries = {"localhost": [addresses.LOOPBACK], **names}
    return "".join(f"{address} {name}\n" for name, found in entries.items() for address in found)
