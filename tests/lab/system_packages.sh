#!/bin/sh
# Installs the Debian packages that the lab lacks. Without root or apt it only names them.
set -eu

wanted="chromium createrepo-c dnf docker-registry fonts-dejavu-core git golang-github-vmware-govmomi-dev golang-go ignition
    iproute2 nftables openssh-client openssh-server openssl poppler-utils python3-keystone python3-neutron rpm skopeo sudo
    util-linux"

missing=
for package in $wanted; do
    [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
    echo "Some tests need these Debian packages, or their equivalents:$missing" >&2
    exit 0
fi

export DEBIAN_FRONTEND=noninteractive
apt-get update --quiet
# shellcheck disable=SC2086
apt-get install --quiet --yes --no-install-recommends $missing
