#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# deb.sh FOLDER: writes the packages rdmalab and rdmalab-dkms there.
set -eu
umask 022
read -r version <VERSION
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
output=$1

# pack NAME ARCHITECTURE DEPENDS RECOMMENDS DESCRIPTION
pack() {
	mkdir -p "$scratch/$1/DEBIAN"
	install -D -m 644 COPYING "$scratch/$1/usr/share/doc/$1/copyright"
	cat >"$scratch/$1/DEBIAN/control" <<-EOF
		Package: $1
		Version: $version
		Architecture: $2
		Maintainer: ${DEBFULLNAME:-rdmalab} <${DEBEMAIL:-root@localhost}>
		Section: kernel
		Priority: optional
		Depends: $3
		Recommends: $4
		Description: $5
	EOF
	dpkg-deb --root-owner-group --build "$scratch/$1" "$output"
}

tools/package/install.sh "$scratch/rdmalab/usr" >/dev/null
mkdir "$scratch/debian"
touch "$scratch/debian/control"
libraries=$(cd "$scratch" && dpkg-shlibdeps -O rdmalab/usr/bin/* rdmalab/usr/libexec/rdmalab/* 2>errors) || {
	cat "$scratch/errors" >&2
	exit 1
}
pack rdmalab amd64 \
	"${libraries#*=}, gcc, make, patch, binutils, kmod, xz-utils, zstd, iproute2, ibverbs-providers, ibverbs-utils" \
	"qemu-system-x86, git, flex, bison, bc, libelf-dev, rdmacm-utils, perftest, infiniband-diags, libopensm9, libosmcomp5, libosmvendor5, libwrap0" \
	"builds, backports and tests five features of the RDMA stack"

source=$scratch/rdmalab-dkms/usr/src/rdmalab-$version
mkdir -p "$source" "$scratch/rdmalab-dkms/DEBIAN"
cp -R --parents Kbuild VERSION drivers/patches drivers/compat/adaptations drivers/core/*.[ch] drivers/rxe \
	drivers/siw include tools/modules "$source"
cp tools/package/dkms-build.sh tools/package/dkms.conf "$source"
echo "PACKAGE_VERSION=\"$version\"" >>"$source/dkms.conf"
n=0
for module in core/ib_core core/ib_cm core/iw_cm core/rdma_cm core/rdma_ucm core/ib_uverbs \
	core/ib_umad sw/rxe/rdma_rxe sw/siw/siw; do
	cat >>"$source/dkms.conf" <<-EOF
		BUILT_MODULE_NAME[$n]="${module##*/}"
		BUILT_MODULE_LOCATION[$n]="stage/drivers/infiniband/${module%/*}"
		DEST_MODULE_LOCATION[$n]="/updates/dkms"
	EOF
	n=$((n + 1))
done
cat >"$scratch/rdmalab-dkms/DEBIAN/postinst" <<EOF
#!/bin/sh
[ "\$1" != configure ] || exec /usr/lib/dkms/common.postinst rdmalab $version /usr/share/rdmalab-dkms "" "\$2"
EOF
cat >"$scratch/rdmalab-dkms/DEBIAN/prerm" <<EOF
#!/bin/sh
[ -z "\$(dkms status -m rdmalab -v $version)" ] || exec dkms remove -m rdmalab -v $version --all
EOF
chmod 755 "$scratch"/rdmalab-dkms/DEBIAN/p*
pack rdmalab-dkms all "dkms, patch, xz-utils, linux-source-6.1 | linux-source-6.12" \
	"linux-headers-amd64" "the RDMA core, rxe and siw with rdmalab's features"
