#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/base/buffer.h"
#include "common/base/status.h"
#include "common/data/change_record.h"
#include "lvc-node/adapters/log_file.h"

namespace livegrid::node {

// Where a record lies in its segment's file.
struct RecordPlace {
  uint64_t offset = 0;
  uint32_t size = 0;
  uint32_t checksum = 0;

  static uint32_t ChecksumOf(std::string_view record);
};

// The places of one segment's records, so that reading one partition reads no other. They are held
// in memory while the segment is open, and then read from the disk as they are needed.
class RecordPlaces {
 public:
  explicit RecordPlaces(size_t partitions) : partitions_(partitions) {}

  // The records lie end to end from `offset`, and each follows the last of its partition.
  void Add(std::span<const ChangeRecord> records, uint64_t offset);
  // Keeps the memory.
  void Clear();
  Buffer Encode() const;

  // The places of `count` records from `first` on; fewer if the segment lacks some.
  std::vector<RecordPlace> Find(PartitionId partition, Sequence first, size_t count) const;
  // The same from what Encode gave, which is `parcel`. Its checksum is not read: damage gives
  // places whose records fail theirs, or are not the ones asked for.
  static absl::StatusOr<std::vector<RecordPlace>> Find(const LogFile& log,
                                                       const LogFile::Parcel& parcel,
                                                       PartitionId partition, Sequence first,
                                                       size_t count);

 private:
  struct OfPartition {
    Sequence first{};
    std::vector<RecordPlace> places;
  };

  std::vector<OfPartition> partitions_;
};

}  // namespace livegrid::node
