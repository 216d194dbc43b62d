#include "common/query/sql/dialects.h"

#include <absl/strings/str_split.h>

#include <array>
#include <span>

#include "common/data/schema.h"

namespace livegrid::sql {
namespace {

constexpr std::string_view kUpsert = "UPSERT INTO adds a row or updates it";
constexpr std::string_view kPatterns = "use LIKE, ILIKE or ~";
constexpr std::string_view kSeveralQueries = "run each query by itself";

constexpr auto kSyntax = std::to_array<ForeignSyntax>({
    {"->", "use json_value(text, '$.name')", "the operator ->"},
    {"?", "parameters are $1, $2, ...", "the placeholder ?"},
    {"[", "for one of several values, write IN (...)", "an array"},
    {"^", "use pow(x, y)", "the operator ^"},
    {"`", "a name takes double quotes", "a backquote"},
    {"~*", "start the pattern of ~ with (?i)", "the operator ~*"},
    {"AT TIME", "times are in UTC; add an INTERVAL for an offset", "AT TIME ZONE"},
    {"AUTOINCREMENT", "the writer chooses each key"},
    {"CASCADE", "first drop the views that read it"},
    {"CHECK", ""},
    {"COLLATE", "strings compare by bytes; use lower() to ignore case"},
    {"DEFAULT", "a column that is left out is NULL"},
    {"EXCEPT", kSeveralQueries},
    {"FETCH", "write LIMIT n"},
    {"FOR UPDATE", "read _version, and write with WHERE ... AND _version = $1 EXPECT 1"},
    {"FOREIGN KEY", ""},
    {"GLOB", kPatterns},
    {"INDEX", "a live query needs none; see EXPLAIN", "an index"},
    {"INTERSECT", kSeveralQueries},
    {"ISNULL", "write IS NULL"},
    {"MATERIALIZED", "write CREATE VIEW: every view is stored and kept current"},
    {"NOTNULL", "write IS NOT NULL"},
    {"ON (", "a table with that key holds the latest row of each", "DISTINCT ON"},
    {"ON CONFLICT", kUpsert},
    {"OR REPLACE", "for a row, write UPSERT INTO; for a table or a view, DROP it first"},
    {"OVER", "use GROUP BY, or ORDER BY with LIMIT", "a window function"},
    {"REFERENCES", ""},
    {"REGEXP", kPatterns},
    {"REPLACE INTO", kUpsert},
    {"RETURNING", ""},
    {"SIMILAR TO", kPatterns},
    {"START TRANSACTION", "write BEGIN"},
    {"TRUNCATE", "write DELETE FROM t"},
    {"UNION", kSeveralQueries},
    {"UNIQUE", "only the primary key is unique"},
    {"USING", "write JOIN ... ON, in a view"},
    {"WITH", "put its query in a view, and read that"},
});

struct ForeignNames {
  std::string_view names;  // With blanks between.
  std::string_view instead;
};

constexpr auto kFunctions = std::to_array<ForeignNames>({
    {"any", "write IN (...)"},
    {"bool_and every", "min() takes a BOOL"},
    {"bool_or", "max() takes a BOOL"},
    {"ceiling", "use ceil(x)"},
    {"char_length len", "use length(s)"},
    {"concat concat_ws", "write a || b"},
    {"count_if", "write count(*) FILTER (WHERE ...)"},
    {"date", "use date_trunc('day', ts)"},
    {"date_bin", "use time_bucket(INTERVAL '5m', ts)"},
    {"date_part strftime to_char year month day hour minute", "use extract(unit FROM ts)"},
    {"date_diff datediff age", "write (b - a) / INTERVAL '1s'"},
    {"earth_distance st_distance st_distance_sphere st_dwithin",
     "use distance_m(lat, lon, lat, lon)"},
    {"if iif", "write CASE WHEN ... THEN ... ELSE ... END"},
    {"ifnull isnull nvl", "use coalesce(a, b)"},
    {"instr position", "use strpos(s, part)"},
    {"json_extract json_extract_string", "use json_value(text, '$.name')"},
    {"left right", "use substr(s, 1, n) or substr(s, -n)"},
    {"log", "use ln(x) or log10(x)"},
    {"mod", "write a % b"},
    {"pi", "use radians(180)"},
    {"regexp_like regexp_matches", "write s ~ pattern"},
    {"trunc", "CAST(x AS INT64) truncates"},
    {"unixepoch epoch", "use extract(epoch FROM ts)"},
});

constexpr auto kTypes = std::to_array<ForeignNames>({
    {"date", "use TIMESTAMP; date_trunc('day', ts) drops the time of day"},
    {"interval", "write INTERVAL '5m'; a column holds one as an INT64 of nanoseconds"},
    {"json jsonb", "use STRING, and read it with json_value()"},
    {"serial bigserial", "use INT64; the writer chooses each key"},
    {"uuid", "use STRING or BYTES"},
});

constexpr auto kColumns = std::to_array<ForeignNames>({
    {"all", "leave LIMIT out for all rows, and list the terms of GROUP BY"},
    {"current_date", "use date_trunc('day', now())"},
    {"current_timestamp localtimestamp", "use now()"},
    {"default", "a column that is left out of an INSERT is NULL"},
});

std::string_view InsteadOf(std::string_view name, std::span<const ForeignNames> table) {
  for (const auto& [names, instead] : table) {
    for (const absl::string_view each :
         absl::StrSplit(absl::string_view(names.data(), names.size()), ' ')) {
      if (SameName(name, {each.data(), each.size()})) return instead;
    }
  }
  return {};
}

}  // namespace

const ForeignSyntax* FindForeignSyntax(const Token& first, const Token& second) {
  for (const ForeignSyntax& syntax : kSyntax) {
    const size_t blank = syntax.words.find(' ');
    if (!SameName(first.text, syntax.words.substr(0, blank))) continue;
    if (blank == std::string_view::npos || second.Is(syntax.words.substr(blank + 1))) {
      return &syntax;
    }
  }
  return nullptr;
}

std::string_view InsteadOfFunction(std::string_view name) { return InsteadOf(name, kFunctions); }
std::string_view InsteadOfType(std::string_view name) { return InsteadOf(name, kTypes); }
std::string_view InsteadOfColumn(std::string_view name) { return InsteadOf(name, kColumns); }

}  // namespace livegrid::sql
