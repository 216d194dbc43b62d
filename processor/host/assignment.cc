#include "processor/host/assignment.h"

#include <xxhash.h>

#include <algorithm>
#include <cstdint>

namespace livegrid::processor {
namespace {

// Rendezvous hashing. Members may be of different releases, so this is fixed for ever.
uint64_t Affinity(std::string_view member, uint64_t share) {
  return XXH3_64bits_withSeed(member.data(), member.size(), share);
}

std::vector<ShareId> PartitionsOf(std::string_view instance, std::span<const std::string> members,
                                  size_t partitions) {
  struct Bid {
    uint64_t affinity = 0;
    size_t member = 0;
    size_t partition = 0;

    auto operator<=>(const Bid&) const = default;
  };
  std::vector<Bid> bids;
  for (size_t member = 0; member < members.size(); ++member) {
    for (size_t partition = 0; partition < partitions; ++partition) {
      bids.push_back({Affinity(members[member], partition), member, partition});
    }
  }
  std::ranges::sort(bids, std::greater());

  const size_t least = partitions / members.size();
  size_t extras = partitions % members.size();
  std::vector<size_t> counts(members.size());
  std::vector<bool> taken(partitions);
  std::vector<ShareId> shares;
  for (const Bid& bid : bids) {
    size_t& count = counts[bid.member];
    if (taken[bid.partition] || count > least || (count == least && extras == 0)) continue;
    if (count++ == least) --extras;
    taken[bid.partition] = true;
    if (members[bid.member] == instance) {
      shares.emplace_back(static_cast<PartitionId>(bid.partition));
    }
  }
  return shares;
}

}  // namespace

std::vector<ShareId> SharesOf(std::string_view instance, std::span<const std::string> members,
                              const Work& work, size_t partitions) {
  if (work.sharing == Work::Sharing::kSplit) return PartitionsOf(instance, members, partitions);
  auto owner = members.begin();
  if (work.sharing == Work::Sharing::kSpread) {
    const uint64_t share = Affinity(work.fences.front(), 0);
    owner = std::ranges::max_element(
        members, {}, [&](const std::string& member) { return Affinity(member, share); });
  }
  return std::vector<ShareId>(*owner == instance ? 1 : 0);
}

}  // namespace livegrid::processor
