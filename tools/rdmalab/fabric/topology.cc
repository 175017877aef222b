// SPDX-License-Identifier: GPL-2.0
#include "fabric/topology.h"

#include <map>
#include <set>

#include "base/error.h"
#include "rdmasim/ib/limits.h"

namespace rdmalab {
namespace {

// Locally administered, for what has no GUID of its own.
constexpr uint64_t kMadeUpGuids = 0x0200'5131'0000'0000;

using Place = std::pair<size_t, unsigned>;  // a record, and a port of it

class Builder {
 public:
  Builder(const std::string& file, std::vector<NodeRecord> records)
      : file_(file), records_(std::move(records)) {}

  Topology build() {
    for (size_t i = 0; i < records_.size(); ++i) {
      if (!by_id_.emplace(records_[i].id, i).second)
        fail(records_[i].line, fmt::format("\"{}\" is described twice", records_[i].id));
    }
    for (size_t i = 0; i < records_.size(); ++i) {
      for (const PortRecord& port : records_[i].ports) connect(i, port);
    }
    for (size_t i = 0; i < records_.size(); ++i) add_nodes(i);
    if (adapters_ == 0) throw Error("{}: no adapter has a cable, so nothing can run there", file_);
    for (const auto& [one, other] : peers_) {
      if (one < other) topology_.links.emplace_back(end_at(one), end_at(other));
    }
    check_connected();
    return topology_;
  }

 private:
  [[noreturn]] void fail(size_t line, const std::string& cause) const {
    throw Error("{}:{}: {}", file_, line, printable(cause));
  }

  // ibnetdiscover lists a cable at both ends. One is enough, but two must agree.
  void connect(size_t index, const PortRecord& port) {
    const auto found = by_id_.find(port.peer);
    if (found == by_id_.end())
      fail(port.line, fmt::format("no record describes \"{}\"; is the file cut short?", port.peer));
    if (port.peer_port < 1 || port.peer_port > records_[found->second].port_count)
      fail(port.line, fmt::format("\"{}\" has no port {}", port.peer, port.peer_port));
    const Place near{index, port.number};
    const Place far{found->second, port.peer_port};
    if (near == far) fail(port.line, "the port is cabled to itself");
    for (const auto& [from, to] : {std::pair(near, far), std::pair(far, near)}) {
      if (peers_.emplace(from, to).first->second != to) {
        fail(port.line, fmt::format("port {} of \"{}\" has another cable already", from.second,
                                    records_[from.first].id));
      }
    }
    if (port.guid != 0) port_guids_[near] = port.guid;
    if (port.peer_guid != 0) port_guids_.emplace(far, port.peer_guid);
  }

  void add(const NodeRecord& record, Place place, const Topology::Node& node) {
    if (adapters_ > SIMIB_MAX_ADAPTERS)
      fail(record.line, fmt::format("the limit is {} cabled adapter ports", SIMIB_MAX_ADAPTERS));
    if (!node_guids_.insert(node.guid).second || !end_guids_.insert(node.port_guid).second)
      fail(record.line, fmt::format("another node has the GUID of \"{}\"", record.id));
    nodes_[place] = topology_.nodes.size();
    lines_.push_back(record.line);
    topology_.nodes.push_back(node);
  }

  void add_nodes(size_t index) {
    const NodeRecord& record = records_[index];
    const uint64_t guid = record.guid != 0 ? record.guid : kMadeUpGuids + (index + 1) * 256;
    const uint64_t system = record.system_guid != 0 ? record.system_guid : guid;
    if (record.is_switch) {
      return add(record, {index, 0},
                 {fmt::format("sw{}", switches_++), record.port_count, guid, guid, system,
                  record.description});
    }
    // The first cabled port keeps the node's GUID, and the others go by their own.
    bool first = true;
    for (unsigned number = 1; number <= record.port_count; ++number) {
      const Place place{index, number};
      if (!peers_.contains(place)) continue;
      const uint64_t port = port_guids_.emplace(place, guid + number).first->second;
      add(record, place,
          {fmt::format("hca{}", adapters_++), 0, std::exchange(first, false) ? guid : port, port,
           system, record.description});
    }
  }

  size_t node_at(Place place) const {
    return nodes_.at(records_[place.first].is_switch ? Place{place.first, 0} : place);
  }

  std::string end_at(Place place) const {
    const Topology::Node& node = topology_.nodes[node_at(place)];
    return fmt::format("{}:{}", node.name, node.switch_ports > 0 ? place.second : 1);
  }

  // The subnet manager runs on the first adapter, and every port waits for it.
  void check_connected() const {
    const auto& nodes = topology_.nodes;
    std::set<size_t> reached = {static_cast<size_t>(
        std::ranges::find(nodes, 0U, &Topology::Node::switch_ports) - nodes.begin())};
    for (size_t before = 0; before != reached.size();) {
      before = reached.size();
      for (const auto& [one, other] : peers_) {
        if (reached.contains(node_at(one))) reached.insert(node_at(other));
      }
    }
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (!reached.contains(i))
        fail(lines_[i], "no cables lead from the first adapter to this node, or a port of it");
    }
  }

  const std::string& file_;
  std::vector<NodeRecord> records_;
  std::map<std::string, size_t> by_id_;
  std::map<Place, Place> peers_;
  std::map<Place, uint64_t> port_guids_;
  std::map<Place, size_t> nodes_;
  std::set<uint64_t> node_guids_, end_guids_;
  std::vector<size_t> lines_;
  unsigned adapters_ = 0, switches_ = 0;
  Topology topology_;
};

}  // namespace

std::vector<Topology::Node> Topology::adapters() const {
  std::vector<Node> some = nodes;
  std::erase_if(some, [](const Node& node) { return node.switch_ports > 0; });
  return some;
}

Topology parse_topology(const std::string& file, std::string_view text) {
  return Builder(file, parse_records(file, text)).build();
}

Topology star_topology(unsigned adapters, unsigned switches) {
  const unsigned each = (adapters + switches - 1) / switches;
  std::string text;
  for (unsigned i = 0; i < switches; ++i) {
    text += fmt::format("Switch {} \"sw{}\"\n", std::max(8U, each + switches), i);
    if (i > 0) text += fmt::format("[{}] \"sw0\"[{}]\n", each + 1, each + i);
  }
  for (unsigned i = 0; i < adapters; ++i)
    text += fmt::format("Ca 1 \"hca{}\"\n[1] \"sw{}\"[{}]\n", i, i / each, i % each + 1);
  return parse_topology("the star", text);
}

}  // namespace rdmalab
