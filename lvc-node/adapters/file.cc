#include "lvc-node/adapters/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "common/base/limits.h"

namespace livegrid::node {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kWriteBackBytes = limits::kMiB;

absl::Status SystemError(std::string_view action, const fs::path& path, int error = errno) {
  const ErrorMaker make = error == ENOENT ? NotFound : Internal;
  return make("cannot {} \"{}\": {}", action, Excerpt(path.native()),
              std::generic_category().message(error));
}

fs::path ParentOf(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : fs::path(".");
}

// Waits for the ranges before the one that ends at `end`, and starts that one.
bool WriteBack(int descriptor, uint64_t end) {
  const auto length = static_cast<off_t>(kWriteBackBytes);
  const auto start = static_cast<off_t>(end) - length;
  const bool done = (start == 0 || sync_file_range(descriptor, start - length, length,
                                                   SYNC_FILE_RANGE_WAIT_BEFORE) == 0) &&
                    sync_file_range(descriptor, start, length, SYNC_FILE_RANGE_WRITE) == 0;
  // A write error is reported once, so one seen here would not show again at the final sync.
  return done || errno == ENOSYS || errno == EOPNOTSUPP || errno == EINVAL;
}

}  // namespace

File::File(fs::path path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::StatusOr<File> File::Open(fs::path path, int flags) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, 0644);
  if (descriptor < 0) return SystemError((flags & O_CREAT) != 0 ? "create" : "open", path);
  return File(std::move(path), descriptor);
}

absl::StatusOr<uint64_t> File::Size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) return SystemError("examine", path_);
  return static_cast<uint64_t>(status.st_size);
}

absl::StatusOr<std::string> File::Read(uint64_t offset, size_t size) const {
  std::string bytes(size, '\0');
  for (size_t done = 0; done < size;) {
    const ssize_t count =
        pread(descriptor_, &bytes[done], size - done, static_cast<off_t>(offset + done));
    if (count == 0) return DataLoss("\"{}\" is damaged: it is cut short", Excerpt(path_.native()));
    if (count < 0 && errno != EINTR) return SystemError("read", path_);
    if (count > 0) done += static_cast<size_t>(count);
  }
  return bytes;
}

absl::Status File::Write(uint64_t offset, std::string_view bytes) const {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) return SystemError("write", path_);
    if (count > 0) done += static_cast<size_t>(count);
  }
  return absl::OkStatus();
}

absl::Status File::Resize(uint64_t size) const {
  return ftruncate(descriptor_, static_cast<off_t>(size)) == 0 ? absl::OkStatus()
                                                               : SystemError("resize", path_);
}

absl::Status File::Sync() const {
  return fsync(descriptor_) == 0 ? absl::OkStatus() : SystemError("sync", path_);
}

absl::Status File::SyncData() const {
  return fdatasync(descriptor_) == 0 ? absl::OkStatus() : SystemError("sync", path_);
}

void File::Advise(int advice, uint64_t offset, uint64_t size) const {
  posix_fadvise(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size), advice);
}

absl::StatusOr<bool> File::TryLock() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK) return false;
  return SystemError("lock", path_);
}

AtomicFile::AtomicFile(File file, fs::path target)
    : file_(std::move(file)), target_(std::move(target)) {}

AtomicFile::~AtomicFile() {
  if (file_.descriptor() >= 0 && !renamed_) unlink(file_.path().c_str());
}

absl::StatusOr<AtomicFile> AtomicFile::Create(fs::path target, fs::path temporary) {
  LG_ASSIGN_OR_RETURN(File file, File::Open(std::move(temporary), O_WRONLY | O_CREAT | O_TRUNC));
  return AtomicFile(std::move(file), std::move(target));
}

absl::Status AtomicFile::Append(std::string_view bytes) {
  Require(!renamed_, "a committed file is not written to");
  if (failure_.ok()) failure_ = Write(bytes);
  return failure_;
}

absl::Status AtomicFile::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t room = kWriteBackBytes - (size_ % kWriteBackBytes);
    const size_t written = std::min(bytes.size(), room);
    LG_RETURN_IF_ERROR(file_.Write(size_, bytes.substr(0, written)));
    bytes.remove_prefix(written);
    size_ += written;
    if (written == room && !WriteBack(file_.descriptor(), size_)) {
      return SystemError("write", file_.path());
    }
  }
  return absl::OkStatus();
}

absl::Status AtomicFile::Commit() {
  if (failure_.ok()) failure_ = file_.Sync();
  LG_RETURN_IF_ERROR(failure_);
  if (std::rename(file_.path().c_str(), target_.c_str()) != 0) {
    return SystemError("replace", target_);
  }
  renamed_ = true;
  return SyncDirectory(ParentOf(target_));
}

absl::StatusOr<std::string> ReadFile(const fs::path& path) {
  LG_ASSIGN_OR_RETURN(const File file, File::Open(path, O_RDONLY));
  LG_ASSIGN_OR_RETURN(const uint64_t size, file.Size());
  return file.Read(0, size);
}

absl::Status ReplaceFile(const fs::path& path, std::string_view bytes) {
  LG_ASSIGN_OR_RETURN(AtomicFile file,
                      AtomicFile::Create(path, fs::path(path) += AtomicFile::kTemporaryExtension));
  LG_RETURN_IF_ERROR(file.Append(bytes));
  return file.Commit();
}

absl::Status RemoveFile(const fs::path& path) {
  if (unlink(path.c_str()) == 0) return SyncDirectory(ParentOf(path));
  return errno == ENOENT ? absl::OkStatus() : SystemError("remove", path);
}

absl::Status CreateDirectory(const fs::path& path) {
  if (access(path.c_str(), F_OK) == 0) return absl::OkStatus();
  const fs::path parent = ParentOf(path);
  if (parent != path) LG_RETURN_IF_ERROR(CreateDirectory(parent));
  if (mkdir(path.c_str(), 0755) != 0 && errno != EEXIST) return SystemError("create", path);
  return SyncDirectory(parent);
}

absl::Status SyncDirectory(const fs::path& path) {
  LG_ASSIGN_OR_RETURN(const File directory, File::Open(path, O_RDONLY | O_DIRECTORY));
  return directory.Sync();
}

absl::StatusOr<std::vector<fs::path>> ListDirectory(const fs::path& path) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(path, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  if (error) return SystemError("list", path, error.value());
  return entries;
}

absl::Status RemoveTemporaries(const fs::path& path) {
  LG_ASSIGN_OR_RETURN(const std::vector<fs::path> entries, ListDirectory(path));
  for (const fs::path& entry : entries) {
    if (entry.extension() == AtomicFile::kTemporaryExtension && unlink(entry.c_str()) != 0) {
      return SystemError("remove", entry);
    }
  }
  return SyncDirectory(path);
}

}  // namespace livegrid::node
