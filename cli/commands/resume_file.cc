#include "cli/commands/resume_file.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "cli/process/input.h"
#include "cli/process/system_error.h"
#include "common/api/resume_token.h"
#include "common/base/limits.h"
#include "common/wire/system/descriptor.h"

namespace livegrid::cli {
namespace {

namespace fs = std::filesystem;

absl::Status ReplaceFile(const std::string& path, std::string text) {
  const std::string failure = "cannot write " + Excerpt(path);
  std::string temporary = path + ".XXXXXX";
  const Descriptor fd(mkostemp(temporary.data(), O_CLOEXEC));
  if (!fd.valid()) return SystemError(failure);
  Output file(fd.get());
  file.buffer() = std::move(text);
  absl::Status status = file.Flush();
  if (!status.ok()) {
    status = WithContext(Excerpt(path), status);
  } else if (fdatasync(fd.get()) != 0 || std::rename(temporary.c_str(), path.c_str()) != 0) {
    status = SystemError(failure);
  }
  if (!status.ok()) unlink(temporary.c_str());
  return status;
}

}  // namespace

absl::StatusOr<ResumeFile> ResumeFile::Open(const std::string& path) {
  std::error_code error;
  const fs::file_type type = fs::status(path, error).type();
  if (type == fs::file_type::not_found) return ResumeFile(path);
  if (error) return SystemError("cannot open " + Excerpt(path), error.value());
  // Saving would put a file in the place of a device or a pipe.
  if (type != fs::file_type::regular) {
    return InvalidArgument("the resume file {} is not a regular file", Excerpt(path));
  }
  ResumeFile file(fs::canonical(path, error));
  if (error) return SystemError("cannot open " + Excerpt(path), error.value());

  LG_ASSIGN_OR_RETURN(std::string text, ReadWholeFile(file.path_, limits::kQueryFileBytes));
  absl::StripAsciiWhitespace(&text);
  // An empty file may be fresh from mktemp, or may have lost its token: a reset suits both.
  if (text.empty()) text = ResumeToken().ToText();
  if (const auto token = ResumeToken::FromText(text); !token.ok()) {
    return InvalidArgument("{}: {}; remove the file to start again with a snapshot", Excerpt(path),
                           Message(token.status()));
  }
  file.token_ = std::move(text);
  return file;
}

absl::Status ResumeFile::Save(const std::string& token, Output& output) {
  LG_RETURN_IF_ERROR(output.Flush());
  if (token == token_) return absl::OkStatus();
  // A pipe or a terminal has nothing to sync.
  if (fdatasync(output.fd()) != 0 && errno != EINVAL && errno != EROFS) {
    return SystemError("cannot write the output");
  }
  LG_RETURN_IF_ERROR(ReplaceFile(path_, token + '\n'));
  token_ = token;
  return absl::OkStatus();
}

}  // namespace livegrid::cli
