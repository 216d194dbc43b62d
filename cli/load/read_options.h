#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace livegrid::cli {

// Tells the user of a choice that was made for them.
using Note = std::function<void(const std::string&)>;

// What becomes of a CSV file's last line if it looks like a row of totals.
enum class Totals : uint8_t { kKeep, kSkip, kError };

// How a file's bytes become records. Whatever is left empty is taken from the file.
struct ReadOptions {
  std::string path;                                         // Its extension names the format.
  std::string encoding;                                     // As iconv names it.
  std::vector<std::string> nulls;                           // Texts that mean NULL.
  std::map<std::string, std::string, std::less<>> renames;  // By the name exactly as written.
  Note note;

  // The rest is for CSV.
  char separator = 0;
  std::optional<uint64_t> skip;     // Lines above the header.
  std::vector<std::string> header;  // Of a file that has none.
  bool trim = false;
  Totals totals = Totals::kKeep;
  // The table's names, by which a header is known at once. Without them that takes the lines below.
  std::vector<std::string> columns;
  std::vector<std::string> key;

  std::string_view Renamed(std::string_view name) const {
    const auto found = renames.find(name);
    return found == renames.end() ? name : std::string_view(found->second);
  }
};

}  // namespace livegrid::cli
