#pragma once

#include <memory>
#include <string_view>

#include "cli/load/record_reader.h"

namespace livegrid::cli {

// Whether `head`, the start of a file, is enough for ReaderFor. One line always is.
bool ShowsFormat(std::string_view head);

// A reader that has been fed `head`, chosen by the file's extension or else by its content. An
// error names a format that cannot be read.
absl::StatusOr<std::unique_ptr<RecordReader>> ReaderFor(std::string_view path,
                                                        std::string_view head);

}  // namespace livegrid::cli
