#include "cli/load/time_field.h"

#include <algorithm>

#include "cli/load/field_map.h"

namespace livegrid::cli {
namespace {

constexpr std::string_view kFlag = "--replay-by";

}  // namespace

absl::StatusOr<Timestamp> TimeField::Read(const Record& row, Spelling& spelling) {
  Locate(row);
  LG_ASSIGN_OR_RETURN(const size_t place, place_);
  const absl::StatusOr<Value> time = spelling.Read(row.fields[place], kTimestampType, row.line);
  if (time.ok()) return std::get<Timestamp>(*time);
  return WithContext(fmt::format("{} \"{}\"", kFlag, Excerpt(names_[place])), time.status());
}

void TimeField::Learn(const Record& row, Spelling& spelling) {
  Locate(row);
  if (place_.ok()) spelling.Learn(row.fields[*place_], kTimestampType, row.line);
}

void TimeField::Locate(const Record& row) {
  if (place_.ok() && std::ranges::equal(names_, row.names)) return;
  names_.assign(row.names.begin(), row.names.end());
  place_ = FindField(names_, name_, kFlag);
  if (place_.ok() && SameName(names_[*place_], name_)) {
    seen_exactly_ = true;
  } else if (seen_exactly_) {
    place_ = NoSuchField(name_, kFlag);
  }
}

}  // namespace livegrid::cli
