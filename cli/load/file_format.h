#pragma once

#include <memory>
#include <string_view>

#include "cli/load/record_reader.h"

namespace livegrid::cli {

// Stands around text that was copied from Markdown.
inline constexpr std::string_view kCodeFence = "```";

// Whether a line is a comment or a code fence.
bool IsRemark(std::string_view line);

// Ignores case, and a ".gz" or ".xz" after the extension.
bool HasExtension(std::string_view path, std::string_view extension);

// Whether `head`, the start of a file's text, is enough for ReaderFor. One line of data always is.
bool ShowsFormat(std::string_view head);

// A reader that has been fed `head`, chosen by the file's extension or else by its content.
absl::StatusOr<std::unique_ptr<RecordReader>> ReaderFor(const ReadOptions& options,
                                                        std::string_view head);

}  // namespace livegrid::cli
