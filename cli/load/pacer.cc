#include "cli/load/pacer.h"

#include <algorithm>

#include "cli/load/typed_text.h"

namespace livegrid::cli {
namespace {

constexpr std::chrono::milliseconds kMostCatchUp{250};
constexpr double kMostSeconds = 1e9;  // Which the clock's 64 bits can still add.

}  // namespace

absl::StatusOr<Pacer::Clock::time_point> Pacer::Due(const Record& row, Clock::time_point now) {
  LG_ASSIGN_OR_RETURN(const double seconds, SecondsUntil(row));
  const auto since_start = std::chrono::round<Clock::duration>(
      std::chrono::duration<double>(std::min(seconds, kMostSeconds)));
  start_ = std::max(start_.value_or(now), now - kMostCatchUp - since_start);
  return *start_ + since_start;
}

absl::StatusOr<double> Pacer::SecondsUntil(const Record& row) {
  if (pace_.rate > 0) return static_cast<double>(rows_++) / pace_.rate;
  const absl::StatusOr<Timestamp> time = TimeOf(row);
  if (!first_time_) {
    LG_ASSIGN_OR_RETURN(first_time_, time);
  } else if (time.ok()) {
    const Int128 nanos = Int128{time->nanos} - first_time_->nanos;
    latest_ = std::max(latest_, static_cast<double>(nanos) / 1e9);
  }
  return pace_.speed > 0 ? latest_ / pace_.speed : latest_;
}

absl::StatusOr<Timestamp> Pacer::TimeOf(const Record& row) {
  if (place_ >= row.names.size() || row.names[place_] != name_) {
    const std::vector<std::string> names(row.names.begin(), row.names.end());
    const std::optional<size_t> place = FindName(names, pace_.time_field);
    if (!place) return NoSuchField(pace_.time_field, "--replay-by");
    place_ = *place;
    name_ = names[place_];
  }
  const absl::StatusOr<Value> time = spelling_.Read(row.fields[place_], kTimestampType, row.line);
  if (time.ok()) return std::get<Timestamp>(*time);
  return WithContext(fmt::format("--replay-by \"{}\"", Excerpt(name_)), time.status());
}

}  // namespace livegrid::cli
