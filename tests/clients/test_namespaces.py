"""What needs a network of its own: a sandboxed agent, mDNS, and a client that is not on this machine."""

import subprocess
import sys

from conftest import BINARY

# A network with nothing but one made-up interface, which carries multicast.
ISLAND = """
ip link set lo up
ip link add one type veth peer name two
ip address add 198.51.100.1/24 dev one
ip link set one up
ip link set two up
ip route add 224.0.0.0/4 dev one
"""

ADVERTISE = """
import socket, time, zeroconf
kind = "_signalk-http._tcp.local."
address = socket.inet_aton("198.51.100.1")
info = zeroconf.ServiceInfo(kind, "Petrel." + kind, port=4000, addresses=[address], server="petrel.local.")
responder = zeroconf.Zeroconf(interfaces=["198.51.100.1"])
responder.register_service(info)
print(flush=True)
time.sleep(60)
"""

FLOOD = """
import collections, http.client
link, seen = http.client.HTTPConnection("198.51.100.1", 3737), collections.Counter()
for _ in range(1000):
    link.request("GET", "/health")
    reply = link.getresponse()
    reply.read()
    seen[reply.status] += 1
print(sorted(seen))
"""


def apart(script, env, *arguments):
    """Whatever the script starts ends with it."""
    command = ["unshare", "--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child"]
    ran = subprocess.run(
        [*command, "bash", "-ec", script, BINARY, *arguments],
        env=env,
        capture_output=True,
        text=True,
        timeout=90,
        check=False,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def test_the_bridge_serves_a_process_with_no_network_and_no_socket(daemon):
    script = """
        mount -t tmpfs none "$LEADSMAN_DATA"
        if "$0" depth; then exit 1; fi
        "$0" depth --bridge "$1"
        "$0" ask --bridge "$1" how much fuel is there
    """
    depth, fuel = apart(script, daemon.env, daemon.folder / "bridge").splitlines()
    assert depth == "The depth is 3.2 metres under the keel."
    assert "50 percent" in fuel


def test_setup_finds_a_server_by_mdns_and_uses_it_only_once_chosen(env):
    script = """
        "$0" sim --listen 198.51.100.1:4000 &
        read -r < <("$1" -c "$2")
        if "$0" setup < /dev/null || "$0" depth; then exit 1; fi
        echo 1 | "$0" setup
        "$0" depth
    """
    said = apart(ISLAND + script, env, sys.executable, ADVERTISE)
    assert "1. http://198.51.100.1:4000  Petrel" in said
    assert said.endswith("metres under the keel.\n")


def test_another_address_is_held_to_a_rate(env):
    script = """
        grep -q serving < <("$0" serve --demo --listen 198.51.100.1:3737 2>&1)
        "$1" -c "$2"
    """
    assert apart(ISLAND + script, env, sys.executable, FLOOD) == "[401, 429]\n"
