#pragma once

#include <absl/functional/function_ref.h>

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "common/base/status.h"
#include "common/data/change_record.h"
#include "lvc-node/adapters/log_file.h"
#include "lvc-node/adapters/record_places.h"
#include "lvc-node/adapters/segment_index.h"

namespace livegrid::node {

// The journal's segments, a file each. A record is written once, and trimming unlinks files.
//
// A file holds its segment's header, the places of the previous segment's records, and a parcel for
// each append. Once the next file exists it gets an end mark, by which that one's loss is noticed.
//
// The caller serialises the calls that write; the const ones may run beside them.
class SegmentStore {
 public:
  SegmentStore(std::filesystem::path directory, size_t partitions)
      : directory_(std::move(directory)), places_(partitions) {}

  // Fills an empty index from the segments' headers and the open segment's records, and changes no
  // file. An interrupted append is left out; a damaged one is kDataLoss. So is a missing file,
  // unless with `create` there are none.
  absl::Status Recover(bool create, SegmentIndex& index);
  // Then, before any write: makes the files durably hold just what the index does.
  absl::Status Resume(const SegmentIndex& index);
  // Visits the run's records until `visit` returns false.
  absl::Status Read(PartitionId partition, const SegmentIndex::Run& run,
                    absl::FunctionRef<bool(ChangeRecord)> visit) const;

  // Durably ends the open segment, if there is one, and starts `id`.
  absl::Status StartSegment(SegmentId id, const SegmentHeader& header);
  absl::Status Append(std::span<const ChangeRecord> records);
  absl::Status Sync() { return open_ ? open_->Sync() : absl::OkStatus(); }
  // The oldest segment, which is not the open one.
  absl::Status Drop(SegmentId id) const;

  // Fails only for a segment in `directory` whose header is whole and of another version.
  static absl::Status CheckVersions(const std::filesystem::path& directory);
  // Makes durable what a killed process appended to the segments in `directory` and did not sync.
  static absl::Status SyncFiles(const std::filesystem::path& directory);

 private:
  std::filesystem::path PathOf(SegmentId id) const;
  absl::StatusOr<LogFile> Open(SegmentId id, int flags) const;
  absl::Status RecoverHeader(SegmentId id, SegmentIndex& index) const;
  absl::Status RecoverOpenSegment(SegmentIndex& index);
  absl::Status MarkEndIfUnmarked(SegmentId id) const;
  absl::StatusOr<std::vector<RecordPlace>> FindPlaces(SegmentId id, PartitionId partition,
                                                      Sequence first, size_t count) const;

  std::filesystem::path directory_;
  std::unique_ptr<LogFile> open_;
  // From Recover to Resume.
  LogFile::Parcel last_whole_;
  std::optional<SegmentId> given_up_;
  std::vector<std::string_view> parts_;  // Kept for its memory.

  mutable std::mutex mutex_;  // For changing these two, and for reading them in a const call.
  SegmentId open_id_{};
  RecordPlaces places_;
};

}  // namespace livegrid::node
