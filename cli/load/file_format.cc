#include "cli/load/file_format.h"

#include <algorithm>
#include <array>

#include "cli/load/csv_reader.h"
#include "cli/load/json_reader.h"
#include "cli/process/input.h"
#include "common/data/schema.h"

namespace livegrid::cli {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kHeadBytes = 4096;

struct Signature {
  std::string_view start;
  std::string_view problem;
};

constexpr std::string_view kWide = "UTF-16 or UTF-32, and load reads UTF-8; convert it with iconv";
constexpr std::array<Signature, 9> kUnreadable = {{
    {"\x1f\x8b", "compressed with gzip; pipe it through `gzip -dc` and load `-`"},
    {"\xfd\x37zXZ", "compressed with xz; pipe it through `xz -dc` and load `-`"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd; pipe it through `zstd -dc` and load `-`"},
    {"BZh91AY", "compressed with bzip2; pipe it through `bzip2 -dc` and load `-`"},
    {"PK\x03\x04", "a ZIP archive or a spreadsheet; unpack it, or save it as CSV"},
    {"\xd0\xcf\x11\xe0", "an Excel workbook; save it as CSV"},
    {"PAR1\x15", "Parquet; convert it to CSV or JSON Lines"},
    {"\xff\xfe", kWide},
    {"\xfe\xff", kWide},
}};

std::string_view WithoutMark(std::string_view head) {
  while (head.starts_with(kByteOrderMark)) head.remove_prefix(kByteOrderMark.size());
  return head;
}

std::string_view SkipSpace(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

bool HasExtension(std::string_view path, std::initializer_list<std::string_view> extensions) {
  const size_t dot = path.rfind('.');
  return dot != kNowhere && std::ranges::any_of(extensions, [&](std::string_view extension) {
           return SameName(path.substr(dot + 1), extension);
         });
}

bool LooksLikeJson(std::string_view text) {
  if (!text.starts_with('[')) return text.starts_with('{');
  text = SkipSpace(text.substr(1));
  return text.empty() || text[0] == '{' || text[0] == ']';
}

}  // namespace

bool ShowsFormat(std::string_view head) {
  return head.size() >= kHeadBytes ||
         SkipSpace(WithoutMark(head)).find_first_of("\r\n") != kNowhere;
}

absl::StatusOr<std::unique_ptr<RecordReader>> ReaderFor(std::string_view path,
                                                        std::string_view head) {
  for (const Signature& signature : kUnreadable) {
    if (head.starts_with(signature.start)) {
      return InvalidArgument("the input is {}", signature.problem);
    }
  }
  head = WithoutMark(head);
  const std::string_view content = SkipSpace(head);
  if (content.substr(0, content.find_first_of("\r\n")).find('\0') != kNowhere) {
    return InvalidArgument("the input has NUL bytes: it is binary, or {}", kWide);
  }
  const bool json = HasExtension(path, {"json", "jsonl", "ndjson"}) ||
                    (!HasExtension(path, {"csv", "tsv"}) && LooksLikeJson(content));
  std::unique_ptr<RecordReader> reader = json ? MakeJsonReader() : std::make_unique<CsvReader>();
  reader->Feed(head);
  return reader;
}

}  // namespace livegrid::cli
