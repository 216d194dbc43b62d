#include "cli/load/file_format.h"

#include <algorithm>

#include "cli/load/codec.h"
#include "cli/load/csv_reader.h"
#include "cli/load/json_reader.h"
#include "cli/process/input.h"
#include "common/data/schema.h"

namespace livegrid::cli {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kHeadBytes = 4096;

std::string_view WithoutMark(std::string_view head) {
  while (head.starts_with(kByteOrderMark)) head.remove_prefix(kByteOrderMark.size());
  return head;
}

std::string_view From(std::string_view text, size_t at) {
  return text.substr(std::min(at, text.size()));
}

// The first line that is neither blank nor a remark, and what follows it in the head.
std::string_view Content(std::string_view head) {
  std::string_view text = WithoutMark(head.substr(0, kHeadBytes));
  while (true) {
    text = From(text, text.find_first_not_of(" \t\r\n"));
    if (!IsRemark(text)) return text;
    text = From(text, text.find_first_of("\r\n"));
  }
}

bool LooksLikeJson(std::string_view line) {
  if (!line.starts_with('[')) return line.starts_with('{');
  line = From(line, line.find_first_not_of(" \t", 1));
  return line.empty() || line[0] == '{' || line[0] == ']';
}

bool EndsWith(std::string_view path, std::string_view extension) {
  const size_t dot = path.rfind('.');
  return dot != kNowhere && SameName(path.substr(dot + 1), extension);
}

}  // namespace

bool IsRemark(std::string_view line) {
  return line.starts_with('#') || line.starts_with("//") || line.starts_with(kCodeFence);
}

bool HasExtension(std::string_view path, std::string_view extension) {
  const bool is_packed = std::ranges::any_of(
      Packings(), [&](const Packing& packing) { return EndsWith(path, packing.extension); });
  return EndsWith(is_packed ? path.substr(0, path.rfind('.')) : path, extension);
}

bool ShowsFormat(std::string_view head) {
  return head.size() >= kHeadBytes || Content(head).find_first_of("\r\n") != kNowhere;
}

absl::StatusOr<std::unique_ptr<RecordReader>> ReaderFor(const ReadOptions& options,
                                                        std::string_view head) {
  const std::string_view content = Content(head);
  const std::string_view line = content.substr(0, content.find_first_of("\r\n"));
  if (line.find('\0') != kNowhere) {
    return InvalidArgument(
        "the input has NUL bytes: it is binary, or --encoding must name its encoding");
  }
  const auto is = [&](std::string_view extension) { return HasExtension(options.path, extension); };
  const bool json = is("json") || is("jsonl") || is("ndjson") ||
                    (!is("csv") && !is("tsv") && LooksLikeJson(line));
  std::unique_ptr<RecordReader> reader =
      json ? MakeJsonReader(options) : std::make_unique<CsvReader>(options);
  reader->Feed(WithoutMark(head));
  return reader;
}

}  // namespace livegrid::cli
