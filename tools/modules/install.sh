#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# install.sh KDIR STAGE: installs the modules built in STAGE under updates/.
#
#   INSTALL_MOD_PATH     a root other than /
#   SIGN_KEY, SIGN_CERT  a private key and its certificate, to sign with
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tools/modules/lib.sh
. "$top/tools/modules/lib.sh"
kdir=$1 stage=$2 root=${INSTALL_MOD_PATH-}
PATH=$PATH:/usr/sbin:/sbin

[ -f "$stage/modules.order" ] || die "nothing is built in $stage; run \"make modules\" first"
release=$(modinfo -F vermagic "$stage/drivers/infiniband/core/ib_core.ko" | cut -d' ' -f1)

# Nothing is installed unless all of it could be signed.
ready=$(mktemp -d)
trap 'rm -rf "$ready"' EXIT
while read -r line; do
	module=drivers/infiniband/${line##*drivers/infiniband/}
	module=${module%.*}.ko
	"${CROSS_COMPILE-}strip" --strip-debug -o "$ready/${module##*/}" "$stage/$module"
	[ -z "${SIGN_KEY-}" ] ||
		"$kdir/scripts/sign-file" sha256 "$SIGN_KEY" "${SIGN_CERT:-$SIGN_KEY}" "$ready/${module##*/}" ||
		die "cannot sign with SIGN_KEY=$SIGN_KEY and SIGN_CERT=${SIGN_CERT-}"
done <"$stage/modules.order"

install -v -D -m 644 -t "$root/lib/modules/$release/updates/rdmalab" "$ready"/*.ko
depmod -b "${root:-/}" "$release"
