#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# install-packages.sh GROUP...: installs what is missing of those groups in tools/packages.
set -eu

host=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/') groups=$*
# names COLUMN
names() {
	for group in $groups; do
		awk -v column="$1" -v group="^($group|$group:$host)\$" '!/^#/ && $column != "-" {
			for (n = split($1, own, ","); n > 0; n--) if (own[n] ~ group) print $column
		}' "$(dirname "$0")/../packages"
	done | sort -u | xargs
}

wanted=$(names 2)
if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
	cat >&2 <<-EOF
		There is no apt here, so no package is installed. If something is missing, run
		on Fedora: dnf install $(names 3)
		on Ubuntu: apt-get install --no-install-recommends $wanted
	EOF
	exit 0
fi

missing=
for package in $wanted; do
	dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
		missing="$missing $package"
done
[ -n "$missing" ] || exit 0

set -- env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300
[ "$(id -u)" = 0 ] || set -- sudo "$@"
echo "Installing$missing" >&2
# Recommended packages would bring kernel headers, and services that load modules.
# shellcheck disable=SC2086 # a list of words
if ! command -v "$1" >/dev/null || ! "$@" update >&2 || ! "$@" install -y --no-install-recommends $missing >&2; then
	echo "error: could not install packages. As root, run: apt-get install --no-install-recommends$missing" >&2
	exit 1
fi
