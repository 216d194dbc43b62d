#include "lvc-node/adapters/record_places.h"

#include <xxhash.h>

#include <algorithm>
#include <string>

#include "common/base/bytes.h"

namespace livegrid::node {
namespace {

// One partition's places among those of all.
struct Section {
  Sequence first{};
  uint32_t start = 0;
  uint32_t count = 0;

  // The part that has up to `most` records from `from` on.
  Section From(Sequence from, size_t most) const {
    if (from < first || Raw(from) - Raw(first) >= count) return {};
    const auto skipped = static_cast<uint32_t>(Raw(from) - Raw(first));
    return {from, start + skipped, static_cast<uint32_t>(std::min<size_t>(most, count - skipped))};
  }
};
static_assert(sizeof(Section) == sizeof(RecordPlace) && sizeof(Section) == 16);

}  // namespace

uint32_t RecordPlace::ChecksumOf(std::string_view record) {
  return static_cast<uint32_t>(XXH3_64bits(record.data(), record.size()));
}

void RecordPlaces::Add(std::span<const ChangeRecord> records, uint64_t offset) {
  for (const ChangeRecord& record : records) {
    OfPartition& partition = partitions_[Raw(record.partition())];
    if (partition.places.empty()) partition.first = record.sequence();
    const std::string_view bytes = record.bytes().view();
    partition.places.push_back(
        {offset, static_cast<uint32_t>(bytes.size()), RecordPlace::ChecksumOf(bytes)});
    offset += bytes.size();
  }
}

void RecordPlaces::Clear() {
  for (OfPartition& partition : partitions_) {
    if (partition.places.size() < partition.places.capacity() / 4) partition = {};
    partition.places.clear();
  }
}

Buffer RecordPlaces::Encode() const {
  ByteWriter out;
  auto start = static_cast<uint32_t>(partitions_.size());
  for (const auto& [first, places] : partitions_) {
    const auto count = static_cast<uint32_t>(places.size());
    out.Put(Section{count > 0 ? first : Sequence{}, start, count});
    start += count;
  }
  out.Reserve(start * sizeof(RecordPlace));
  for (const OfPartition& partition : partitions_) out.PutArray<RecordPlace>(partition.places);
  return out.Finish();
}

std::vector<RecordPlace> RecordPlaces::Find(PartitionId partition, Sequence first,
                                            size_t count) const {
  const OfPartition& held = partitions_[Raw(partition)];
  const Section wanted =
      Section{held.first, 0, static_cast<uint32_t>(held.places.size())}.From(first, count);
  const std::span found = std::span(held.places).subspan(wanted.start, wanted.count);
  return {found.begin(), found.end()};
}

absl::StatusOr<std::vector<RecordPlace>> RecordPlaces::Find(const LogFile& log,
                                                            const LogFile::Parcel& parcel,
                                                            PartitionId partition, Sequence first,
                                                            size_t count) {
  const auto read = [&](uint64_t start, size_t entries) {
    return log.file().Read(parcel.offset + (start * sizeof(Section)), entries * sizeof(Section));
  };
  LG_ASSIGN_OR_RETURN(const std::string section, read(Raw(partition), 1));
  const Section wanted = ByteReader(section).Get<Section>().From(first, count);
  LG_ASSIGN_OR_RETURN(const std::string bytes, read(wanted.start, wanted.count));
  std::vector<RecordPlace> places(wanted.count);
  ByteReader in(bytes);
  for (RecordPlace& place : places) place = in.Get<RecordPlace>();
  return places;
}

}  // namespace livegrid::node
