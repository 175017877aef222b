#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# nested.sh FILTER: runs the tool's tests under KVM, in a guest whose emulated CPU has it.
set -eu -o pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cache=${XDG_CACHE_HOME:-$HOME/.cache}/rdmalab

# Building in the guest would take hours, and reading the cache through 9p many minutes.
touch "$scratch/start"
build/rdmalab verify >/dev/null
tools/dev/host-tests.sh "$1-SlowKvm.*" >&2
mkdir -p "$scratch/disk/rdmalab"
# The use of an entry renews its manifest, and the other kernels and sets can be many gigabytes.
(cd "$cache" && find kernels/6.1-* sets/* -maxdepth 1 -name .complete -newer "$scratch/start" -printf '%h\0' |
	xargs -0 cp -a --parents -t "$scratch/disk/rdmalab" indexes patched programs)
# Otherwise the guest would read each copied file again, to see that it is whole.
find "$scratch/disk" -maxdepth 4 -name .complete -exec touch -d '2 seconds' {} +
PATH=$PATH:/usr/sbin mke2fs -q -t ext4 -d "$scratch/disk" "$scratch/image" 16G >&2

# With "max", QEMU 7.2 misreports the size of XSAVE's area, and the inner kernel warns.
cpu=qemu64,+svm,+npt,+popcnt,+ssse3,+sse4.1,+sse4.2
# No inner guest starts if the outer one's CPUs take turns on one thread.
# shellcheck disable=SC2016
RDMALAB_GUESTS=1 RDMALAB_ACCEL=tcg build/rdmalab run --qemu-arg "-cpu $cpu" --memory 5G --timeout 3600 \
	--disk "$scratch/image" -- sh -ec '
	modprobe kvm_amd
	export RDMALAB_ACCEL=kvm XDG_CACHE_HOME=/mnt
	mount $RDMALAB_DISK $XDG_CACHE_HOME
	exec build/host-tests --gtest_filter="$0"' "$1"
