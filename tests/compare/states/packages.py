"""OpenShift 4.18, with the playbook's own package tasks on real dnf."""

import functools

from tests.compare.state import States

STATES = States("4.18")
state = functools.partial(STATES, thorough=True)

CACHE = "Update Yum Cache"
INSTALL = "Install openshift packages"


@state(enough=INSTALL)
def all_repositories(scene):
    scene.uses_real_dnf()


@state("packages.repository_unreachable", stops_at=CACHE, enough=INSTALL)
def repository_is_gone(scene):
    scene.uses_real_dnf()
    scene.offers("extras", "extra 1")
    scene.repositories.statuses["extras"] = 404
    return lambda _: scene.offers("extras", "extra 1", enabled=0)


@state(warns="packages.repository_unreachable", enough=INSTALL)
def repository_may_be_gone(scene):
    scene.uses_real_dnf()
    scene.offers("extras", "extra 1", skip_if_unavailable=True)
    scene.repositories.statuses["extras"] = 404


@state("packages.repository_refused", stops_at=CACHE)
def no_entitlement(scene):
    scene.uses_real_dnf()
    scene.repositories.statuses["ocp"] = 403


@state("packages.repository_unreachable", stops_at=CACHE, enough=INSTALL)
def metadata_is_not_signed(scene):
    scene.uses_real_dnf()
    scene.offers("extras", "extra 1", repo_gpgcheck=1)
    return lambda _: scene.offers("extras", "extra 1", repo_gpgcheck=0)


@state("packages.missing", stops_at=INSTALL)
def no_fast_datapath(scene):
    scene.uses_real_dnf()
    scene.offers_base(without="openvswitch3.1")
    return lambda _: scene.offers("fast-datapath", "openvswitch3.1 1")


@state("packages.crio_too_old", stops_at="Fail if cri-o is less than")
def crio_of_an_older_kubernetes(scene):
    scene.uses_real_dnf()
    scene.offers_openshift(crio="1.30.7")


@state("packages.wrong_release", stops_at=INSTALL)
def kubelet_of_the_previous_release(scene):
    scene.uses_real_dnf()
    scene.offers_openshift("4.17.9")


@state("packages.conflict", stops_at=INSTALL)
def dependency_that_nothing_provides(scene):
    scene.uses_real_dnf()
    scene.offers("updates", "podman 5; Requires: libgone")
