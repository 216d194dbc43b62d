#include "tests/sqllogic/corpus.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <lzma.h>
#include <md5.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iterator>
#include <stdexcept>

#include "common/base/limits.h"
#include "common/data/value_text.h"

namespace livegrid::test {
namespace {

using Lines = std::vector<std::string>;

std::string Decompress(const std::filesystem::path& file) {
  std::ifstream in(file, std::ios::binary);
  const std::vector<uint8_t> packed(std::istreambuf_iterator<char>(in), {});
  std::string text(16 * limits::kMiB, '\0');
  uint64_t memory = UINT64_MAX;
  size_t read = 0;
  size_t written = 0;
  if (lzma_stream_buffer_decode(&memory, 0, nullptr, packed.data(), &read, packed.size(),
                                reinterpret_cast<uint8_t*>(text.data()), &written,
                                text.size()) != LZMA_OK) {
    throw std::runtime_error("cannot read " + file.string());
  }
  text.resize(written);
  std::erase(text, '\r');
  return text;
}

std::vector<Lines> Records(const std::string& text) {
  std::vector<Lines> records(1);
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (line.empty()) {
      records.emplace_back();
    } else if (line[0] != '#' && !absl::StartsWith(line, "skipif")) {
      records.back().emplace_back(line);
    }
  }
  std::erase_if(records, [](const Lines& record) { return record.size() < 2; });
  return records;
}

}  // namespace

std::vector<std::string> CorpusQuery::Render(const std::vector<std::vector<Value>>& rows) const {
  std::vector<Lines> texts;
  for (const std::vector<Value>& row : rows) {
    std::ranges::transform(row, std::back_inserter(texts.emplace_back()), QuoteValue);
  }
  if (sort_rows) std::ranges::sort(texts);
  Lines values;
  for (const Lines& row : texts) values.insert(values.end(), row.begin(), row.end());
  if (answer.size() != 1 || !absl::StrContains(answer[0], "hashing")) return values;
  const std::string all = absl::StrJoin(values, "\n") + "\n";
  std::array<char, MD5_DIGEST_STRING_LENGTH> hash{};
  MD5Data(reinterpret_cast<const uint8_t*>(all.data()), all.size(), hash.data());
  return {fmt::format("{} values hashing to {}", values.size(), hash.data())};
}

Corpus::Corpus(const std::filesystem::path& file, const std::string& table) {
  bool numbered = false;
  for (const Lines& record : Records(Decompress(file))) {
    const auto rule = std::ranges::find(record, "----");
    const std::string sql = absl::StrJoin(record.begin() + 1, rule, " ");
    const std::string unclosed = sql.substr(0, sql.size() - 1);
    if (record[0].starts_with("query")) {
      if (!absl::StrContains(sql, "FROM " + table)) {
        ++on_other_tables;
      } else if (sql.rfind("SELECT") != 0) {
        ++with_subqueries;
      } else {
        queries.push_back({sql, absl::StrContains(record[0], "rowsort"), {rule + 1, record.end()}});
      }
    } else if (record[0] == "statement ok" && sql.starts_with("CREATE TABLE " + table)) {
      numbered = !absl::StrContains(sql, "PRIMARY KEY");
      create = numbered ? unclosed + ", number INT PRIMARY KEY)" : sql;
    } else if (record[0] == "statement ok" && sql.starts_with("INSERT INTO " + table)) {
      inserts.push_back(numbered ? fmt::format("{}, {})", unclosed, inserts.size()) : sql);
    }
  }
}

}  // namespace livegrid::test
