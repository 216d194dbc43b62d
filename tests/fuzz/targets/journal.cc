// What a node reads from its disk: records, segments and checkpoints. docs/formats.md has the
// checksums that are repaired here.
#include <fcntl.h>
#include <xxhash.h>

#include <filesystem>

#include "common/base/limits.h"
#include "lvc-node/adapters/checkpoint_file.h"
#include "lvc-node/adapters/data_directory.h"
#include "lvc-node/adapters/disk_journal.h"
#include "lvc-node/adapters/log_file.h"
#include "tests/fuzz/checks.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"
#include "tests/support/temporary_directory.h"

namespace livegrid::fuzz {
namespace {

namespace fs = std::filesystem;
using node::LogFile;

constexpr PartitionId kPartition{0};
constexpr std::string_view kNextFile = "<FILE>";

// Whatever state was accepted can be saved and loaded again.
void CheckCheckpoint(node::Partition& partition) {
  node::Partition copy = EmptyPartition();
  for (const Buffer& piece : CheckpointOf(partition)) Must(copy.Restore(piece));
}

bool RunRecords(std::string_view input) {
  std::vector<ChangeRecord> records;
  if (!ChangeRecord::Split(Aligned(input), records).ok()) return false;
  node::Partition partition = EmptyPartition();
  for (const ChangeRecord& record : records) {
    const bool is_sound = ReadBody(record);
    if (!partition.Apply(record).ok() || !is_sound) return false;
  }
  CheckCheckpoint(partition);
  return true;
}

Inputs Records() {
  Inputs seeds;
  std::string bytes;
  for (const ChangeRecord& record : SampleRecords()) {
    seeds.push_back(bytes += record.bytes().view());
  }
  return seeds;
}

fs::path SegmentPath(const fs::path& directory, uint64_t id) {
  return directory / "journal" / fmt::format("{:010}.segment", id);
}

bool ReadJournal(const fs::path& directory) {
  fs::create_directory(directory / "checkpoints");
  const auto journal = node::OpenDiskJournal(directory, /*create=*/false, /*partition_count=*/2);
  if (!journal.ok()) return false;
  Sequence last = (*journal)->Start(kPartition);
  const auto records =
      (*journal)->Read(kPartition, last, (*journal)->Head(kPartition), limits::kMiB);
  if (!records.ok()) return false;
  for (const ChangeRecord& record : *records) {
    last = Next(last);
    Require(record.partition() == kPartition && record.sequence() == last, "a record is misplaced");
  }
  return !records->empty();
}

// The parts are the parcels of each segment, which LogFile labels.
bool RunSegments(std::string_view input) {
  const test::TemporaryDirectory directory;
  fs::create_directory(directory.path() / "journal");
  uint64_t id = 0;
  for (const std::string& file : Parts(input, kNextFile)) {
    const Inputs parcels = Parts(file);
    ++id;
    Must(LogFile::Create(SegmentPath(directory.path(), id), id,
                         std::vector<std::string_view>(parcels.begin(), parcels.end())));
  }
  return ReadJournal(directory.path());
}

// Two records, in a segment each if `segment_bytes` is small.
void WriteJournal(const fs::path& directory, size_t segment_bytes) {
  const auto journal = Must(node::OpenDiskJournal(directory, /*create=*/true, /*partition_count=*/2,
                                                  {.bytes = segment_bytes}));
  for (const ChangeRecord& record : std::span(SampleRecords()).first(2)) {
    Must(journal->Append({&record, 1}));
  }
}

LogFile::Contents ScanSegment(const fs::path& directory, uint64_t id) {
  return Must(Must(LogFile::Open(SegmentPath(directory, id), id, O_RDONLY)).Scan());
}

Inputs Segments() {
  const test::TemporaryDirectory directory;
  WriteJournal(directory.path(), /*segment_bytes=*/1);
  Inputs files;
  for (uint64_t id = 1; fs::exists(SegmentPath(directory.path(), id)); ++id) {
    const LogFile::Contents contents = ScanSegment(directory.path(), id);
    Inputs parcels;
    for (const auto& parcel : contents.parcels) {
      parcels.emplace_back(contents.BytesOf(parcel).view());
    }
    files.push_back(Joined(parcels));
  }
  return {Joined(files, kNextFile)};
}

// One segment with its labels. One whose own checksum is zero is left as it is, as if torn.
bool RunLabels(std::string_view input) {
  constexpr size_t kLabelBytes = 32;
  constexpr size_t kOwnChecksumAt = 28;
  std::string file(input);
  for (size_t at = 0; at + kLabelBytes <= file.size();) {
    if (ByteReader(input.substr(at + kOwnChecksumAt)).Get<uint32_t>() == 0) break;
    const auto size = std::min(ByteReader(input.substr(at)).Get<uint64_t>(), input.size());
    const std::string_view body =
        input.substr(at + kLabelBytes, (size + kLabelBytes - 1) / kLabelBytes * kLabelBytes);
    Patch(file, at + 8, XXH3_64bits(body.data(), body.size()));
    const uint64_t own = XXH3_64bits_withSeed(&file[at], kOwnChecksumAt, (uint64_t{1} << 32) + at);
    Patch(file, at + kOwnChecksumAt, static_cast<uint32_t>(own | 1));
    at += kLabelBytes + body.size();
  }
  const test::TemporaryDirectory directory;
  fs::create_directory(directory.path() / "journal");
  Must(node::ReplaceFile(SegmentPath(directory.path(), 1), file));
  return ReadJournal(directory.path());
}

Inputs Labels() {
  const test::TemporaryDirectory directory;
  WriteJournal(directory.path(), limits::kMiB);
  const LogFile::Contents contents = ScanSegment(directory.path(), 1);
  return {std::string(contents.file.view().substr(0, contents.parcels.back().end() + 64))};
}

bool RunPieces(std::string_view input) {
  node::Partition partition = EmptyPartition();
  for (const std::string& piece : Parts(input)) {
    if (!partition.Restore(Buffer(piece)).ok()) return false;
  }
  CheckCheckpoint(partition);
  return true;
}

Inputs Pieces() {
  Inputs pieces;
  for (const Buffer& piece : SampleCheckpoint()) pieces.emplace_back(piece.view());
  return {Joined(pieces)};
}

bool RunCheckpointFile(std::string_view input) {
  constexpr size_t kHeaderChecksumAt = 24;
  constexpr size_t kLabelBytes = 16;
  std::string file(input);
  Patch(file, kHeaderChecksumAt,
        XXH3_64bits(input.data(), std::min(input.size(), kHeaderChecksumAt)));
  for (size_t at = kHeaderChecksumAt + 8, index = 0; at + kLabelBytes <= file.size(); ++index) {
    const auto size = ByteReader(input.substr(at)).Get<uint64_t>();
    if (size > file.size() - at - kLabelBytes) break;
    Patch(file, at + 8, XXH3_64bits_withSeed(&file[at + kLabelBytes], size, index));
    at += kLabelBytes + size;
  }
  const test::TemporaryDirectory directory;
  Must(node::ReplaceFile(directory.path() / "0000.checkpoint", file));
  auto reader = node::CheckpointFileReader::Open(directory.path(), kPartition);
  if (!reader.ok()) return false;
  absl::StatusOr<std::optional<Buffer>> piece = reader->Next();
  while (piece.ok() && piece->has_value()) piece = reader->Next();
  return piece.ok();
}

Inputs CheckpointFiles() {
  const test::TemporaryDirectory directory;
  auto writer = Must(node::CheckpointFileWriter::Start(directory.path(), kPartition, {},
                                                       Sequence{1}, /*attempt=*/0));
  for (const char* piece : {"one", "another"}) Must(writer.Add(Aligned(piece)));
  Must(writer.Commit());
  return {Must(node::ReadFile(directory.path() / "0000.checkpoint"))};
}

// The file that says what a data directory is.
bool RunFormat(std::string_view input) {
  const test::TemporaryDirectory directory;
  Must(node::ReplaceFile(directory.path() / "FORMAT", input));
  return node::DataDirectory::Open(directory.path(), node::DataDirectory::Use::kNode).ok();
}

Inputs Formats() {
  const test::TemporaryDirectory directory;
  Must(node::DataDirectory::Open(directory.path(), node::DataDirectory::Use::kNode));
  return {Must(node::ReadFile(directory.path() / "FORMAT"))};
}

}  // namespace

Target JournalTarget() {
  return {"journal",
          {{"records", RunRecords, Records},
           {"segments", RunSegments, Segments},
           {"labels", RunLabels, Labels},
           {"pieces", RunPieces, Pieces},
           {"checkpoint", RunCheckpointFile, CheckpointFiles},
           {"format", RunFormat, Formats}}};
}

}  // namespace livegrid::fuzz
