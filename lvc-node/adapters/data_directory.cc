#include "lvc-node/adapters/data_directory.h"

#include <fcntl.h>
#include <xxhash.h>

#include <charconv>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/bytes.h"

namespace livegrid::node {
namespace {

namespace fs = std::filesystem;
using Use = DataDirectory::Use;

constexpr uint32_t kFormatVersion = 1;
constexpr std::string_view kFormatFile = "FORMAT";
constexpr std::string_view kFormatPrefix = "livegrid data directory, format ";
constexpr std::string_view kNodePrefix = "node ";
// Ends the format file until the journal exists, and so while nothing can have been acknowledged.
constexpr std::string_view kNewMark = "being created\n";
constexpr std::string_view kMapFile = "cluster-map";
constexpr std::string_view kUnsyncedFile = "UNSYNCED";

// What the format file says.
struct Format {
  NodeId node = kNoNode;
  bool is_new = false;

  std::string Text() const {
    return fmt::format("{}{}\n{}{}", kFormatPrefix, kFormatVersion,
                       node == kNoNode ? "" : fmt::format("{}{}\n", kNodePrefix, Raw(node)),
                       is_new ? kNewMark : "");
  }
};

absl::Status Foreign(const fs::path& directory, const fs::path& entry) {
  return FailedPrecondition(
      "\"{}\" is not a Livegrid data directory and is not empty (it holds \"{}\"); choose an empty "
      "or new directory",
      Excerpt(directory.native()), Excerpt(entry.native()));
}

absl::Status Within(const fs::path& directory, const absl::Status& status) {
  return WithContext(fmt::format("data directory \"{}\"", Excerpt(directory.native())), status);
}

// Takes a line of `prefix` and a number from the front of `text`, if that is there.
std::optional<uint32_t> TakeNumber(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return std::nullopt;
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin() + prefix.size(), text.end(), number);
  if (error != std::errc()) return std::nullopt;
  text = {end == text.end() ? end : end + 1, text.end()};
  return number;
}

// kNotFound if there is no format file.
absl::StatusOr<Format> ReadFormat(const fs::path& directory) {
  const fs::path path = directory / kFormatFile;
  LG_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  std::string_view rest = text;
  const std::optional<uint32_t> version = TakeNumber(rest, kFormatPrefix);
  if (!version) return Foreign(directory, kFormatFile);
  if (*version != kFormatVersion) {
    return FailedPrecondition(
        "the data directory \"{}\" has format version {}; this program reads version {}",
        Excerpt(directory.native()), *version, kFormatVersion);
  }
  const Format format{NodeId{TakeNumber(rest, kNodePrefix).value_or(0)}, rest == kNewMark};
  if (format.Text() == text) return format;
  return DataLoss("\"{}\" is damaged: it has an unknown line", Excerpt(path.native()));
}

absl::Status CheckUse(const fs::path& directory, const Format& format, Use use) {
  if ((format.node == kNoNode) == (use == Use::kServe)) return absl::OkStatus();
  if (use == Use::kServe) {
    return FailedPrecondition(
        "the data directory \"{}\" belongs to a node of a cluster; run \"livegrid lvc-node\" on "
        "it, or choose another directory",
        Excerpt(directory.native()));
  }
  return FailedPrecondition(
      "the data directory \"{}\" belongs to \"livegrid serve\", not to a node of a cluster; choose "
      "another directory",
      Excerpt(directory.native()));
}

NodeId DrawNodeId() {
  std::random_device random;
  return NodeId{
      std::uniform_int_distribution<uint32_t>(1, std::numeric_limits<uint32_t>::max())(random)};
}

// The format file comes first, so an interrupted start leaves at most its temporary.
absl::StatusOr<Format> Initialise(const fs::path& directory, Use use) {
  if (use == Use::kRecovery) {
    return FailedPrecondition(R"("{}" is not the data directory of a node: it has no file "{}")",
                              Excerpt(directory.native()), kFormatFile);
  }
  LG_ASSIGN_OR_RETURN(const std::vector<fs::path> entries, ListDirectory(directory));
  const fs::path temporary = fs::path(kFormatFile) += AtomicFile::kTemporaryExtension;
  for (const fs::path& entry : entries) {
    const fs::path name = entry.filename();
    if (name != temporary && name != "lost+found") return Foreign(directory, name);
  }
  const Format format{.node = use == Use::kNode ? DrawNodeId() : kNoNode, .is_new = true};
  LG_RETURN_IF_ERROR(ReplaceFile(directory / kFormatFile, format.Text()));
  return format;
}

// Differs after every boot of the machine. Empty if the kernel does not tell.
std::string BootId() {
  constexpr size_t kUuidBytes = 36;
  const absl::StatusOr<File> file = File::Open("/proc/sys/kernel/random/boot_id", O_RDONLY);
  return file.ok() ? file->Read(0, kUuidBytes).value_or("") : "";
}

}  // namespace

absl::StatusOr<DataDirectory> DataDirectory::Open(const fs::path& path, Use use) {
  if (path.empty()) return InvalidArgument("the data directory's path is empty");
  if (use != Use::kRecovery) LG_RETURN_IF_ERROR(CreateDirectory(path));
  // The lock is on the directory itself, so taking it writes nothing there.
  LG_ASSIGN_OR_RETURN(File directory, File::Open(path, O_RDONLY | O_DIRECTORY));
  LG_ASSIGN_OR_RETURN(const bool locked, directory.TryLock());
  if (!locked) {
    return FailedPrecondition(
        "the data directory \"{}\" is in use by another server; stop that one or choose another "
        "directory",
        Excerpt(path.native()));
  }
  absl::StatusOr<Format> format = ReadFormat(path);
  if (absl::IsNotFound(format.status())) format = Initialise(path, use);
  LG_RETURN_IF_ERROR(format.status());
  LG_RETURN_IF_ERROR(CheckUse(path, *format, use));
  // Here, because a node joins its grid, saves the map and may heal before it opens the journal.
  LG_RETURN_IF_ERROR(Within(path, CheckDiskJournalVersions(path)));
  // A killed server may have renamed a file without syncing the directory.
  LG_RETURN_IF_ERROR(directory.Sync());
  return DataDirectory(std::move(directory), format->node);
}

absl::StatusOr<std::optional<Buffer>> DataDirectory::LoadMap() const {
  const fs::path path = directory_.path() / kMapFile;
  const absl::StatusOr<std::string> bytes = ReadFile(path);
  if (absl::IsNotFound(bytes.status())) {
    // Without its catalogue, recovery would take every table in the journal for a dropped one.
    LG_ASSIGN_OR_RETURN(const Format format, ReadFormat(directory_.path()));
    if (format.is_new) return std::nullopt;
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
  LG_ASSIGN_OR_RETURN(const Format format, ReadFormat(directory_.path()));
  auto journal = OpenDiskJournal(directory_.path(), format.is_new, partition_count);
  LG_RETURN_IF_ERROR(Within(directory_.path(), journal.status()));
  if (format.is_new) {
    LG_RETURN_IF_ERROR((*journal)->Sync());
    LG_RETURN_IF_ERROR(ReplaceFile(directory_.path() / kFormatFile, Format{node_id_}.Text()));
  }
  return journal;
}

// A crash on the way leaves a journal with files missing, which is damaged as well.
absl::StatusOr<fs::path> DataDirectory::SetJournalAside() const {
  fs::path aside = directory_.path() / "damaged";
  LG_RETURN_IF_ERROR(MoveDiskJournal(directory_.path(), aside));
  LG_RETURN_IF_ERROR(
      ReplaceFile(directory_.path() / kFormatFile, Format{node_id_, /*is_new=*/true}.Text()));
  return aside;
}

absl::StatusOr<bool> DataDirectory::MayHaveLostWrites() const {
  const absl::StatusOr<std::string> boot = ReadFile(directory_.path() / kUnsyncedFile);
  if (absl::IsNotFound(boot.status())) return false;
  LG_RETURN_IF_ERROR(boot.status());
  return boot->empty() || *boot != BootId();
}

absl::Status DataDirectory::MarkUnsynced(bool unsynced) const {
  const fs::path path = directory_.path() / kUnsyncedFile;
  if (unsynced) return ReplaceFile(path, BootId());
  // The writes of a killed run may still be only in the kernel's memory.
  LG_RETURN_IF_ERROR(SyncDiskJournal(directory_.path()));
  return RemoveFile(path);
}

}  // namespace livegrid::node
