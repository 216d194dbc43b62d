#include "lvc-node/adapters/data_directory.h"

#include <fcntl.h>
#include <xxhash.h>

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/bytes.h"

namespace livegrid::node {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t kFormatVersion = 1;
constexpr std::string_view kFormatFile = "FORMAT";
constexpr std::string_view kFormatPrefix = "livegrid data directory, format ";
// Ends the format file until the journal exists, and so while nothing can have been acknowledged.
constexpr std::string_view kNewMark = "being created\n";
constexpr std::string_view kMapFile = "cluster-map";

absl::Status WriteFormat(const fs::path& directory, bool is_new) {
  return ReplaceFile(directory / kFormatFile, fmt::format("{}{}\n{}", kFormatPrefix, kFormatVersion,
                                                          is_new ? kNewMark : ""));
}

absl::StatusOr<bool> IsNew(const fs::path& directory) {
  LG_ASSIGN_OR_RETURN(const std::string format, ReadFile(directory / kFormatFile));
  return format.ends_with(kNewMark);
}

absl::Status Foreign(const fs::path& directory, const fs::path& entry) {
  return FailedPrecondition(
      "\"{}\" is not a Livegrid data directory and is not empty (it holds \"{}\"); choose an empty "
      "or new directory",
      Excerpt(directory.native()), Excerpt(entry.native()));
}

absl::Status CheckFormat(const fs::path& directory, std::string_view text) {
  if (!text.starts_with(kFormatPrefix)) return Foreign(directory, kFormatFile);
  text.remove_prefix(kFormatPrefix.size());
  uint32_t version = 0;
  if (std::from_chars(text.begin(), text.end(), version).ec != std::errc()) {
    return Foreign(directory, kFormatFile);
  }
  if (version == kFormatVersion) return absl::OkStatus();
  return FailedPrecondition(
      "the data directory \"{}\" has format version {}; this program reads version {}",
      Excerpt(directory.native()), version, kFormatVersion);
}

// The format file comes first, so an interrupted start leaves at most its temporary.
absl::Status Initialise(const fs::path& directory) {
  LG_ASSIGN_OR_RETURN(const std::vector<fs::path> entries, ListDirectory(directory));
  const fs::path temporary = fs::path(kFormatFile) += AtomicFile::kTemporaryExtension;
  for (const fs::path& entry : entries) {
    const fs::path name = entry.filename();
    if (name != temporary && name != "lost+found") return Foreign(directory, name);
  }
  return WriteFormat(directory, /*is_new=*/true);
}

}  // namespace

absl::StatusOr<DataDirectory> DataDirectory::Open(const fs::path& path) {
  if (path.empty()) return InvalidArgument("the data directory's path is empty");
  LG_RETURN_IF_ERROR(CreateDirectory(path));
  // The lock is on the directory itself, so taking it writes nothing there.
  LG_ASSIGN_OR_RETURN(File directory, File::Open(path, O_RDONLY | O_DIRECTORY));
  LG_ASSIGN_OR_RETURN(const bool locked, directory.TryLock());
  if (!locked) {
    return FailedPrecondition(
        "the data directory \"{}\" is in use by another server; stop that one or choose another "
        "directory",
        Excerpt(path.native()));
  }
  const absl::StatusOr<std::string> format = ReadFile(path / kFormatFile);
  if (absl::IsNotFound(format.status())) {
    LG_RETURN_IF_ERROR(Initialise(path));
  } else {
    LG_RETURN_IF_ERROR(format.status());
    LG_RETURN_IF_ERROR(CheckFormat(path, *format));
    // A killed server may have renamed a file without syncing the directory.
    LG_RETURN_IF_ERROR(directory.Sync());
  }
  return DataDirectory(std::move(directory));
}

absl::StatusOr<std::optional<Buffer>> DataDirectory::LoadMap() const {
  const fs::path path = directory_.path() / kMapFile;
  const absl::StatusOr<std::string> bytes = ReadFile(path);
  if (absl::IsNotFound(bytes.status())) {
    // Without its catalogue, recovery would take every table in the journal for a dropped one.
    LG_ASSIGN_OR_RETURN(const bool is_new, IsNew(directory_.path()));
    if (is_new) return std::nullopt;
    return DataLoss("\"{}\" is missing, and the journal beside it cannot be read without it",
                    Excerpt(path.native()));
  }
  LG_RETURN_IF_ERROR(bytes.status());
  ByteReader in(*bytes);
  const auto checksum = in.Get<uint64_t>();
  if (!in.ok() || checksum != XXH3_64bits(in.rest().data(), in.rest().size())) {
    return DataLoss("\"{}\" is damaged: it fails its checksum", Excerpt(path.native()));
  }
  return Buffer(std::string(in.rest()));
}

absl::Status DataDirectory::SaveMap(const Buffer& encoded_map) const {
  ByteWriter out;
  out.Put<uint64_t>(XXH3_64bits(encoded_map.data(), encoded_map.size()));
  out.PutBytes(encoded_map.view());
  return ReplaceFile(directory_.path() / kMapFile, out.Finish().view());
}

absl::StatusOr<std::unique_ptr<DiskJournal>> DataDirectory::OpenJournal(
    size_t partition_count) const {
  LG_ASSIGN_OR_RETURN(const bool is_new, IsNew(directory_.path()));
  auto journal = OpenRocksJournal(directory_.path(), is_new, partition_count);
  if (!journal.ok()) {
    return WithContext(fmt::format("data directory \"{}\"", Excerpt(directory_.path().native())),
                       journal.status());
  }
  if (is_new) {
    LG_RETURN_IF_ERROR((*journal)->Sync());
    LG_RETURN_IF_ERROR(WriteFormat(directory_.path(), /*is_new=*/false));
  }
  return journal;
}

}  // namespace livegrid::node
