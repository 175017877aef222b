// SPDX-License-Identifier: GPL-2.0
#include "vm/sharing.h"

#include "agent/protocol.h"

namespace rdmalab {
namespace {

Strings attach_9p(size_t share, const fs::path& folder, const std::string& bus,
                  Shares& /*shares*/) {
  const std::string tag = protocol::share_tag(share);
  return {"-fsdev",
          fmt::format("local,id={},security_model=none,multidevs=remap,readonly={},path={}", tag,
                      share == 0 ? "on" : "off", option_value(folder)),
          "-device", fmt::format("virtio-9p-{0},fsdev={1},mount_tag={1}", bus, tag)};
}

Strings attach_fuse(size_t share, const fs::path& folder, const std::string& /*bus*/,
                    Shares& shares) {
  Fd ours;
  shares.files.push_back(connect_pair(ours));
  shares.servers.emplace_back(std::move(ours), folder, share > 0);
  return words(fmt::format(
      "-chardev socket,id={0},fd={1} -device virtserialport,chardev={0},nr={2}",
      protocol::share_tag(share), shares.files.back().get(), protocol::kFirstSharePort + share));
}

// 9p is faster, but some vendors leave it out.
const std::array<Sharing, 2> kSharings = {
    {{"9p", {"9P_FS", "NET_9P_VIRTIO"}, {"9pnet_virtio", "9p"}, attach_9p},
     {"fuse", {"FUSE_FS"}, {"fuse"}, attach_fuse}}};

}  // namespace

const Sharing& sharing_for(const Kernel& kernel) {
  const std::string wish = environment("RDMALAB_FILES");
  if (!wish.empty() && !contains(each(kSharings, &Sharing::type), wish))
    throw Error("RDMALAB_FILES={}: set it to fuse or 9p, or not at all", wish);
  Strings ways;
  for (const Sharing& sharing : kSharings) {
    if (!wish.empty() && wish != sharing.type) continue;
    if (std::ranges::all_of(sharing.options, [&](const auto& name) { return kernel.has(name); }))
      return sharing;
    ways.push_back("CONFIG_" + join(sharing.options, " with CONFIG_"));
  }
  throw Error("{} needs {} to see the host's files", kernel.name, join(ways, ", or "));
}

}  // namespace rdmalab
