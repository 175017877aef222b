// SPDX-License-Identifier: GPL-2.0
#pragma once

namespace rdmalab {

// Two switches with two cables between them, an adapter on both, and one with an idle port.
inline constexpr const char* kSaved = R"(#
# Topology file: generated on Fri Dec 25 12:00:00 2026
#

Non-Chassis Nodes

vendid=0x2c9
devid=0xc738
sysimgguid=0xa000
switchguid=0xa000(a000)
Switch	36 "S-000000000000a000"		# "leaf #1; it's $odd" enhanced port 0 lid 3 lmc 0
[1]	"H-000000000000c000"[1](c001) 		# "alpha HCA-1" lid 1 4xFDR
[35][ext 3]	"S-000000000000b000"[1]		# "leaf 2" lid 4 4xFDR
[36]	"S-000000000000b000"[2]		# "leaf 2" lid 4 4xFDR

switchguid=0xb000(b000)
Switch	8 "S-000000000000b000"		# "leaf 2" base port 0 lid 4 lmc 0
[1]	"S-000000000000a000"[35][ext 3]
[2]	"S-000000000000a000"[36]
[7]	"H-000000000000c000"[2](c002)
[8]	"H-000000000000d000"[2](d002)

sysimgguid=0xc003
caguid=0xc000
Ca	2 "H-000000000000c000"		# "alpha HCA-1"
[1](c001) 	"S-000000000000a000"[1]		# lid 1 lmc 0 "leaf 1" lid 3 4xFDR
[2](c002) 	"S-000000000000b000"[7]		# lid 2 lmc 0 "leaf 2" lid 4 4xFDR

caguid=0xd000
Ca	2 "H-000000000000d000"		# "beta"
[2](d002) 	"S-000000000000b000"[8]
)";

}  // namespace rdmalab
