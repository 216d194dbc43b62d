#include "lvc-node/adapters/segment_store.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string>
#include <utility>

#include "lvc-node/adapters/file.h"

namespace livegrid::node {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".segment";
constexpr size_t kOpeningParcels = 2;  // The header, and the previous segment's places.
constexpr size_t kPlacesAtOnce = 256;

std::string NameOf(SegmentId id) { return fmt::format("{:010}{}", Raw(id), kExtension); }

// In order. Other files are no concern of the journal's.
absl::StatusOr<std::vector<SegmentId>> ListSegments(const fs::path& directory) {
  LG_ASSIGN_OR_RETURN(const std::vector<fs::path> paths, ListDirectory(directory));
  std::vector<SegmentId> ids;
  for (const fs::path& path : paths) {
    const std::string name = path.filename();
    uint64_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    if (name == NameOf(SegmentId{number})) ids.push_back(SegmentId{number});
  }
  std::ranges::sort(ids);
  return ids;
}

absl::Status Missing(std::string_view name) {
  return DataLoss(
      "journal/{} is missing, and acknowledged writes may be lost with it; put it back, or restore "
      "the whole directory from a copy",
      name);
}

absl::Status CutShort(SegmentId id) {
  return DataLoss("journal/{} is damaged: it is cut short", NameOf(id));
}

absl::Status Unreadable(PartitionId partition, Sequence sequence, SegmentId id) {
  return DataLoss(
      "journal/{} is damaged: record {} of partition {} is missing or fails its checksum",
      NameOf(id), Raw(sequence), Raw(partition));
}

absl::Status Within(SegmentId id, const absl::Status& status) {
  return WithContext("journal/" + NameOf(id), status);
}

absl::StatusOr<SegmentHeader> ReadHeader(const fs::path& directory, SegmentId id) {
  LG_ASSIGN_OR_RETURN(const LogFile log, LogFile::Open(directory / NameOf(id), Raw(id), O_RDONLY));
  LG_ASSIGN_OR_RETURN(const LogFile::Parcel first, log.Find(0));
  LG_ASSIGN_OR_RETURN(const std::string bytes, log.Read(first));
  absl::StatusOr<SegmentHeader> header = SegmentHeader::Decode(bytes);
  LG_RETURN_IF_ERROR(Within(id, header.status()));
  return header;
}

}  // namespace

fs::path SegmentStore::PathOf(SegmentId id) const { return directory_ / NameOf(id); }

absl::StatusOr<LogFile> SegmentStore::Open(SegmentId id, int flags) const {
  absl::StatusOr<LogFile> log = LogFile::Open(PathOf(id), Raw(id), flags);
  if (absl::IsNotFound(log.status())) return Missing(NameOf(id));
  return log;
}

absl::Status SegmentStore::Recover(bool create, SegmentIndex& index) {
  if (create) LG_RETURN_IF_ERROR(CreateDirectory(directory_));
  absl::StatusOr<std::vector<SegmentId>> ids = ListSegments(directory_);
  if (absl::IsNotFound(ids.status())) return Missing("");
  LG_RETURN_IF_ERROR(ids.status());
  if (ids->empty() && !create) return Missing(fmt::format("*{}", kExtension));

  // No crash leaves an empty file. With one, an operator gives up the newest segment as lost.
  if (std::error_code error; !ids->empty() && fs::is_empty(PathOf(ids->back()), error)) {
    if (ids->size() == 1) return Missing(NameOf(ids->back()));  // It alone had the heads.
    given_up_ = ids->back();
    ids->pop_back();
  }
  for (const SegmentId id : *ids) LG_RETURN_IF_ERROR(RecoverHeader(id, index));
  return index.empty() ? absl::OkStatus() : RecoverOpenSegment(index);
}

absl::Status SegmentStore::Resume(const SegmentIndex& index) {
  if (open_) LG_RETURN_IF_ERROR(open_->ResumeAfter(last_whole_));
  if (given_up_) LG_RETURN_IF_ERROR(RemoveFile(PathOf(*given_up_)));
  // A crash may have come between creating the open segment and marking the end of the one before.
  if (open_ && index.first().id != open_id_ && index.open().bytes == 0) {
    LG_RETURN_IF_ERROR(MarkEndIfUnmarked(SegmentId{Raw(open_id_) - 1}));
  }
  return RemoveTemporaries(directory_);
}

absl::Status SegmentStore::MarkEndIfUnmarked(SegmentId id) const {
  LG_ASSIGN_OR_RETURN(LogFile log, Open(id, O_RDWR));
  if (log.HasEnded()) return absl::OkStatus();
  LG_ASSIGN_OR_RETURN(const LogFile::Contents contents, log.Scan());
  if (contents.parcels.size() < kOpeningParcels) return CutShort(id);
  LG_RETURN_IF_ERROR(log.ResumeAfter(contents.parcels.back()));
  return contents.parcels.back().size == 0 ? absl::OkStatus() : log.End();
}

absl::Status SegmentStore::RecoverHeader(SegmentId id, SegmentIndex& index) const {
  if (!index.empty() && id != index.NextId()) return Missing(NameOf(index.NextId()));
  LG_ASSIGN_OR_RETURN(const SegmentHeader header, ReadHeader(directory_, id));
  if (header.heads.size() != index.heads().size()) {
    return FailedPrecondition("the journal has {} partitions, not {}", header.heads.size(),
                              index.heads().size());
  }
  index.StartSegment(id, header);
  return absl::OkStatus();
}

absl::Status SegmentStore::RecoverOpenSegment(SegmentIndex& index) {
  open_id_ = index.open().id;
  LG_ASSIGN_OR_RETURN(LogFile log, Open(open_id_, O_RDWR));
  LG_ASSIGN_OR_RETURN(LogFile::Contents contents, log.Scan());
  std::vector<LogFile::Parcel>& parcels = contents.parcels;
  if (parcels.size() < kOpeningParcels) return CutShort(open_id_);
  if (parcels.back().size == 0) {
    if (given_up_ != Next(open_id_)) return Missing(NameOf(Next(open_id_)));
    parcels.pop_back();
  }
  std::vector<ChangeRecord> records;
  for (const LogFile::Parcel& parcel : std::span(parcels).subspan(kOpeningParcels)) {
    records.clear();
    LG_RETURN_IF_ERROR(Within(open_id_, ChangeRecord::Split(contents.BytesOf(parcel), records)));
    if (const absl::Status added = index.Add(records); !added.ok()) {
      return DataLoss("{}", Message(added));
    }
    places_.Add(records, parcel.offset);
  }
  open_ = std::make_unique<LogFile>(std::move(log));
  last_whole_ = parcels.back();
  return absl::OkStatus();
}

absl::StatusOr<std::vector<RecordPlace>> SegmentStore::FindPlaces(SegmentId id,
                                                                  PartitionId partition,
                                                                  Sequence first,
                                                                  size_t count) const {
  if (const std::lock_guard lock(mutex_); id == open_id_) {
    return places_.Find(partition, first, count);
  }
  LG_ASSIGN_OR_RETURN(const LogFile next, Open(Next(id), O_RDONLY));
  LG_ASSIGN_OR_RETURN(const LogFile::Parcel header, next.Find(0));
  LG_ASSIGN_OR_RETURN(const LogFile::Parcel places, next.Find(header.end()));
  return RecordPlaces::Find(next, places, partition, first, count);
}

absl::Status SegmentStore::Read(PartitionId partition, const SegmentIndex::Run& run,
                                absl::FunctionRef<bool(ChangeRecord)> visit) const {
  LG_ASSIGN_OR_RETURN(const LogFile log, Open(run.segment, O_RDONLY));
  LG_ASSIGN_OR_RETURN(const uint64_t size, log.file().Size());
  for (Sequence sequence = Next(run.after); sequence <= run.last;) {
    const size_t count = std::min(kPlacesAtOnce, Raw(run.last) - Raw(sequence) + 1);
    LG_ASSIGN_OR_RETURN(const std::vector<RecordPlace> places,
                        FindPlaces(run.segment, partition, sequence, count));
    if (places.empty()) return Unreadable(partition, sequence, run.segment);
    // The kernel would not read ahead for records that lie apart.
    log.file().Advise(POSIX_FADV_WILLNEED, places.front().offset,
                      places.back().offset + places.back().size - places.front().offset);
    for (const RecordPlace& place : places) {
      if (place.offset > size || place.size > size - place.offset) {
        return Unreadable(partition, sequence, run.segment);
      }
      LG_ASSIGN_OR_RETURN(std::string bytes, log.file().Read(place.offset, place.size));
      const bool is_whole = RecordPlace::ChecksumOf(bytes) == place.checksum;
      absl::StatusOr<ChangeRecord> record = ChangeRecord::Decode(Buffer(std::move(bytes)));
      if (is_whole && absl::IsFailedPrecondition(record.status())) {
        return Within(run.segment, record.status());  // A later format is no damage to be healed.
      }
      if (!is_whole || !record.ok() || record->partition() != partition ||
          record->sequence() != sequence) {
        return Unreadable(partition, sequence, run.segment);
      }
      if (!visit(*std::move(record))) return absl::OkStatus();
      sequence = Next(sequence);
    }
  }
  return absl::OkStatus();
}

absl::Status SegmentStore::StartSegment(SegmentId id, const SegmentHeader& header) {
  // Otherwise a power loss could keep the new file and cut the old one short.
  LG_RETURN_IF_ERROR(Sync());
  const Buffer encoded = header.Encode();
  const Buffer places = places_.Encode();
  LG_ASSIGN_OR_RETURN(
      LogFile log, LogFile::Create(PathOf(id), Raw(id), std::array{encoded.view(), places.view()}));
  const auto previous = std::exchange(open_, std::make_unique<LogFile>(std::move(log)));
  {
    const std::lock_guard lock(mutex_);
    open_id_ = id;
    places_.Clear();
  }
  return previous ? previous->End() : absl::OkStatus();
}

absl::Status SegmentStore::Append(std::span<const ChangeRecord> records) {
  parts_.clear();
  for (const ChangeRecord& record : records) parts_.push_back(record.bytes().view());
  LG_ASSIGN_OR_RETURN(const LogFile::Parcel parcel, open_->Append(parts_));
  const std::lock_guard lock(mutex_);
  places_.Add(records, parcel.offset);
  return absl::OkStatus();
}

// Each removal is durable before the next, so no crash leaves a hole among the segments.
absl::Status SegmentStore::Drop(SegmentId id) const { return RemoveFile(PathOf(id)); }

absl::Status SegmentStore::CheckVersions(const fs::path& directory) {
  for (const SegmentId id : ListSegments(directory).value_or(std::vector<SegmentId>())) {
    absl::Status status = ReadHeader(directory, id).status();
    if (absl::IsFailedPrecondition(status)) return status;
  }
  return absl::OkStatus();
}

absl::Status SegmentStore::SyncFiles(const fs::path& directory) {
  const absl::StatusOr<std::vector<SegmentId>> ids = ListSegments(directory);
  if (absl::IsNotFound(ids.status())) return absl::OkStatus();
  LG_RETURN_IF_ERROR(ids.status());
  if (ids->empty()) return absl::OkStatus();
  // The others were synced before the next began.
  LG_ASSIGN_OR_RETURN(const File newest, File::Open(directory / NameOf(ids->back()), O_RDONLY));
  return newest.Sync();
}

}  // namespace livegrid::node
