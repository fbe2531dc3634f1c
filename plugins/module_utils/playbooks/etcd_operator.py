"""What each release's etcd operator does, by the release branches of cluster-etcd-operator."""

from __future__ import annotations

from dataclasses import dataclass

from ..core.versions import Version

NAMESPACE = "openshift-etcd"
SIGNER, METRIC_SIGNER = "etcd-signer", "etcd-metric-signer"
ALL_BUNDLES = "etcd-all-bundles"
# The config maps with the CAs that the members trust. The last is that of the metrics up to 4.15.
BUNDLES = ("etcd-ca-bundle", "etcd-metrics-ca-bundle", "etcd-metrics-proxy-serving-ca")
FIRST_WITH_FIVE_MASTERS = (4, 18)


def quorum(voters: int) -> int:
    return voters // 2 + 1


@dataclass(frozen=True)
class EtcdOperator:
    release: Version

    @property
    def exists(self) -> bool:
        return self.release >= (4, 4)

    @property
    def can_force_a_backup(self) -> bool:
        """Whether cluster-backup.sh refuses to run during a roll-out, unless it is given --force."""
        return self.release >= (4, 6)

    @property
    def publishes_members(self) -> bool:
        """Whether the config map etcd-endpoints lists the members. Earlier it lists the Nodes."""
        return self.release >= (4, 8)

    @property
    def has_quorum_guard(self) -> bool:
        """Whether it can hold back a revision while etcd would not survive the loss of a member."""
        return self.release >= (4, 8)

    @property
    def follows_machines(self) -> bool:
        """Whether it adds learners, needs a Machine for each, and removes the member of a deleted Machine."""
        return self.release >= (4, 11)

    @property
    def removes_unhealthy_members(self) -> bool:
        """Whether it removes a deleted Machine's unhealthy member before the successor is there."""
        return self.release >= (4, 12)

    @property
    def removes_during_a_rollout(self) -> bool:
        """From 4.12 to 4.17 the test for a finished bootstrap also waits for the revision. 4.19 has its own test."""
        return self.release[:2] in ((4, 11), (4, 18))

    @property
    def rotates_signers(self) -> bool:
        """Whether it keeps the signers in its own namespace, renews them, and makes a missing one anew."""
        return self.release >= (4, 17)

    @property
    def signer_namespace(self) -> str:
        """4.16 has a second pair of signers in openshift-etcd, which signs nothing."""
        return NAMESPACE if self.rotates_signers else "openshift-config"

    def bundle_of(self, signer: str) -> str:
        """Return the name of the config map whose CAs the members trust for this signer's certificates."""
        if signer == SIGNER:
            return BUNDLES[0]
        return BUNDLES[1] if self.release >= (4, 16) else BUNDLES[2]

    def supports_size(self, masters: int, platform: str) -> bool:
        is_large_allowed = platform == "BareMetal" and self.release >= FIRST_WITH_FIVE_MASTERS
        return masters == 3 or (masters in (4, 5) and is_large_allowed)
