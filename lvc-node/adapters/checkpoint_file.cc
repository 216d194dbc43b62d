#include "lvc-node/adapters/checkpoint_file.h"

#include <fcntl.h>
#include <xxhash.h>

#include <array>
#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/bytes.h"

namespace livegrid::node {
namespace {

namespace fs = std::filesystem;

constexpr uint16_t kFormatVersion = 1;
constexpr std::array kMagic = {'L', 'G', 'C', 'H', 'K', 'P', 'N', 'T'};
constexpr std::string_view kExtension = ".checkpoint";
constexpr uint64_t kEndMarker = std::numeric_limits<uint64_t>::max();

struct FileHeader {
  std::array<char, 8> magic = kMagic;
  uint16_t version = kFormatVersion;
  PartitionId partition{};
  Generation generation{};
  Sequence sequence{};
  uint64_t checksum = 0;  // Of the fields above.
};
static_assert(sizeof(FileHeader) == 32);

struct PieceHeader {
  uint64_t size = 0;      // Or kEndMarker.
  uint64_t checksum = 0;  // In the end marker, the number of pieces.
};

uint64_t Checksum(const FileHeader& header) {
  return XXH3_64bits(&header, offsetof(FileHeader, checksum));
}

// The seed ties a piece to its place.
uint64_t Checksum(std::string_view piece, uint64_t index) {
  return XXH3_64bits_withSeed(piece.data(), piece.size(), index);
}

template <Plain T>
std::string_view BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <Plain T>
absl::StatusOr<T> ReadAt(const File& file, uint64_t offset) {
  LG_ASSIGN_OR_RETURN(const std::string bytes, file.Read(offset, sizeof(T)));
  return ByteReader(bytes).Get<T>();
}

fs::path PathOf(const fs::path& directory, PartitionId partition) {
  return directory / fmt::format("{:04}{}", Raw(partition), kExtension);
}

absl::Status Damaged(const File& file, std::string_view cause) {
  return DataLoss("\"{}\" is damaged: {}", Excerpt(file.path().native()), cause);
}

absl::StatusOr<FileHeader> ReadHeader(const File& file) {
  LG_ASSIGN_OR_RETURN(const FileHeader header, ReadAt<FileHeader>(file, 0));
  if (header.magic != kMagic || header.checksum != Checksum(header)) {
    return Damaged(file, "its header fails its checksum");
  }
  if (header.version != kFormatVersion) {
    return FailedPrecondition("\"{}\" has format version {}; this program reads version {}",
                              Excerpt(file.path().native()), header.version, kFormatVersion);
  }
  return header;
}

}  // namespace

absl::StatusOr<CheckpointFileWriter> CheckpointFileWriter::Start(const fs::path& directory,
                                                                 PartitionId partition,
                                                                 Generation generation,
                                                                 Sequence sequence,
                                                                 uint64_t attempt) {
  const fs::path target = PathOf(directory, partition);
  fs::path temporary =
      fmt::format("{}.{}{}", target.native(), attempt, AtomicFile::kTemporaryExtension);
  LG_ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(target, std::move(temporary)));
  FileHeader header{.partition = partition, .generation = generation, .sequence = sequence};
  header.checksum = Checksum(header);
  LG_RETURN_IF_ERROR(file.Append(BytesOf(header)));
  return CheckpointFileWriter(std::move(file));
}

absl::Status CheckpointFileWriter::Add(const Buffer& piece) {
  const PieceHeader header{.size = piece.size(), .checksum = Checksum(piece.view(), pieces_++)};
  LG_RETURN_IF_ERROR(file_.Append(BytesOf(header)));
  return file_.Append(piece.view());
}

absl::Status CheckpointFileWriter::Commit() {
  LG_RETURN_IF_ERROR(file_.Append(BytesOf(PieceHeader{.size = kEndMarker, .checksum = pieces_})));
  return file_.Commit();
}

absl::StatusOr<CheckpointFileReader> CheckpointFileReader::Open(const fs::path& directory,
                                                                PartitionId partition) {
  CheckpointFileReader reader;
  absl::StatusOr<File> file = File::Open(PathOf(directory, partition), O_RDONLY);
  if (absl::IsNotFound(file.status())) return reader;
  LG_RETURN_IF_ERROR(file.status());
  LG_ASSIGN_OR_RETURN(const FileHeader header, ReadHeader(*file));
  if (header.partition != partition) {
    return Damaged(*file, fmt::format("it holds partition {}", Raw(header.partition)));
  }
  LG_ASSIGN_OR_RETURN(reader.size_, file->Size());
  reader.file_.emplace(*std::move(file));
  reader.generation_ = header.generation;
  reader.sequence_ = header.sequence;
  reader.offset_ = sizeof header;
  return reader;
}

absl::StatusOr<std::optional<Buffer>> CheckpointFileReader::Next() {
  if (!file_) return std::nullopt;
  LG_ASSIGN_OR_RETURN(const PieceHeader header, ReadAt<PieceHeader>(*file_, offset_));
  const uint64_t start = offset_ + sizeof header;
  if (header.size == kEndMarker) {
    if (header.checksum == pieces_ && start == size_) return std::nullopt;
    return Damaged(*file_, "its end marker is wrong");
  }
  if (header.size > size_ - start) return Damaged(*file_, "it is cut short");
  LG_ASSIGN_OR_RETURN(std::string piece, file_->Read(start, header.size));
  if (header.checksum != Checksum(piece, pieces_)) {
    return Damaged(*file_, fmt::format("the piece at byte {} fails its checksum", start));
  }
  offset_ = start + header.size;
  ++pieces_;
  return Buffer(std::move(piece));
}

absl::Status CheckCheckpointVersions(const fs::path& directory) {
  for (const fs::path& path : ListDirectory(directory).value_or(std::vector<fs::path>())) {
    if (path.extension() != kExtension) continue;
    const absl::StatusOr<File> file = File::Open(path, O_RDONLY);
    absl::Status status = file.ok() ? ReadHeader(*file).status() : file.status();
    if (absl::IsFailedPrecondition(status)) return status;
  }
  return absl::OkStatus();
}

absl::Status RemoveCheckpoint(const fs::path& directory, PartitionId partition) {
  return RemoveFile(PathOf(directory, partition));
}

}  // namespace livegrid::node
