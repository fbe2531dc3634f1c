"""The gate and the fleet, against an API server whose replies each take 100 ms longer."""

import contextlib
import functools
import queue
import socket
import threading
import time

from tests.benchmarks.measure import held, medians
from tests.lab import fleets, machines, tools
from tests.lab.addresses import LOOPBACK
from tests.lab.serving import Listener

DELAY_S = 0.1
CLUSTERS, DEAD, TIMEOUT_S = 30, 5, 5


class Distant(Listener):
    """Passes TCP on, and holds back everything that the server sends. A TLS handshake is delayed too."""

    def __init__(self, cluster):
        super().__init__()
        self._port = cluster.port

    @property
    def url(self):
        return f"https://{self.netloc}"

    def serve(self, connection, peer):
        def copy(source, send):
            with contextlib.suppress(OSError):
                while data := source.recv(1 << 16):
                    send(data)
            send(b"")

        def to_server(data):
            with contextlib.suppress(OSError):
                return server.sendall(data) if data else server.shutdown(socket.SHUT_WR)

        held_back = queue.SimpleQueue()
        with socket.create_connection((LOOPBACK, self._port)) as server:
            for end in (connection, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for pair in ((connection, to_server), (server, lambda data: held_back.put((time.monotonic(), data)))):
                threading.Thread(target=copy, args=pair, daemon=True).start()
            for arrived, data in iter(held_back.get, None):
                time.sleep(max(0, arrived + DELAY_S - time.monotonic()))
                if not data:
                    return
                connection.sendall(data)


def distant(site, ansible, rounds):
    machines.install(site.cluster)
    with Distant(site.cluster) as far:
        settings = {"preflight_machine_set": machines.SET}
        paths = (site.cluster.kubeconfig(server=url) for url in (far.url, site.cluster.url))
        gates = [functools.partial(ansible.preflight, "", preflight_kubeconfig=path, **settings) for path in paths]
        delayed, near = medians(rounds, *gates)
    print(f"The gate for a MachineSet, with delay: {delayed}; on loopback: {near}")
    yield held("seconds added by the delay", delayed.seconds - near.seconds, 1.0)


def fleet(site, ansible, rounds):
    machines.install(site.cluster)
    with Distant(site.cluster) as far, socket.create_server((LOOPBACK, 0)) as silent:
        live = site.cluster.kubeconfig(server=far.url)
        dead = site.cluster.kubeconfig(server=f"https://{LOOPBACK}:{silent.getsockname()[1]}")

        def run(dead_ones):
            # The dead ones come last, where they delay the end the most.
            paths = [live] * (CLUSTERS - dead_ones) + [dead] * dead_ones
            hosts = {f"cluster-{number:02}": {"preflight_kubeconfig": path} for number, path in enumerate(paths)}
            done = ansible.play(fleets.PLAYBOOK, fleets.inventory(ansible.dir, hosts))
            assert fleets.overview(done)["counts"] == {"blocked": 0, "unknown": dead_ones, "pass": CLUSTERS - dead_ones}
            return done

        def loop():
            gate = f"{ansible.bin}/ansible-playbook {tools.REPO}/preflight.yml -e preflight_kubeconfig={live}"
            options = f"-e preflight_machine_set={machines.SET} -e preflight_report_dir={ansible.dir}/loop/$n"
            return ansible.run("/bin/sh", "-ec", f"for n in $(seq {CLUSTERS}); do {gate} {options}; done")

        (ours,), (with_dead,) = medians(rounds, lambda: run(0)), medians(rounds, lambda: run(DEAD), status=2)
        (theirs,) = medians(1, loop, warm_up=False)
        megabytes = ansible.total_megabytes(lambda: run(0))
    print(f"A fleet of {CLUSTERS}: {ours}; with {DEAD} that never answer: {with_dead}; a shell loop: {theirs}")
    yield held("time against the shell loop", ours.seconds / theirs.seconds, 0.2)
    yield held("MB of all processes together", megabytes, 1000)
    yield held("seconds added by the dead clusters", with_dead.seconds - ours.seconds, TIMEOUT_S)
