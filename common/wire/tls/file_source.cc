#include "common/wire/tls/file_source.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "common/base/limits.h"
#include "common/wire/system/descriptor.h"

namespace livegrid {

absl::StatusOr<std::string> ReadSmallFile(const std::string& path) {
  const auto failure = [&] {
    return FailedPrecondition("cannot read {}: {}", Excerpt(path),
                              std::generic_category().message(errno));
  };
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) return failure();
  std::string text;
  for (std::array<char, 4096> part{}; text.size() <= limits::kSecurityFileBytes;) {
    const ssize_t count = read(file.get(), part.data(), part.size());
    if (count == 0) return text;
    if (count < 0 && errno != EINTR) return failure();
    if (count > 0) text.append(part.data(), count);
  }
  return LimitExceeded("{} is over the limit of {} MiB", Excerpt(path),
                       limits::kSecurityFileBytes / limits::kMiB);
}

}  // namespace livegrid
