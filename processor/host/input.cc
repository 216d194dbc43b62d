#include "processor/host/input.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <utility>

#include "common/base/limits.h"
#include "common/query/sql/near_miss.h"
#include "processor/host/table_names.h"

namespace livegrid::processor {
namespace {

// Events always have the key, so it is selected only for want of anything else.
std::string QueryOf(const Work::Input& input) {
  if (input.table == nullptr) return input.query;
  const Schema& table = *input.table;
  std::vector<std::string> selected;
  for (const std::string& name : input.columns) {
    const std::optional<ColumnIndex> column = table.FindColumn(name);
    if (column && table.IsKey(*column)) continue;
    const std::string& spelling = column ? table.columns[*column].name : name;
    if (std::ranges::find(selected, spelling) == selected.end()) selected.push_back(spelling);
  }
  if (selected.empty()) selected.push_back(table.columns[table.key.front()].name);
  std::string query =
      fmt::format("SELECT {} FROM {}{}", JoinNames(selected), QuoteTable(table.name),
                  input.split ? " WHERE _partition = $1" : "");
  if (input.condition.empty()) return query;
  // A condition may end in a comment, and so its line ends with it.
  return fmt::format("{} {} ({}\n)", query, input.split ? "AND" : "WHERE", input.condition);
}

std::optional<uint32_t> FindNamed(std::span<const ResultColumn> columns, std::string_view name) {
  const auto found = std::ranges::find_if(
      columns, [&](const ResultColumn& column) { return SameName(column.name, name); });
  if (found == columns.end()) return std::nullopt;
  return static_cast<uint32_t>(found - columns.begin());
}

absl::Status NoSuchResultColumn(std::string_view name, const ResultLayout& layout) {
  sql::NearMiss near_miss(name);
  for (const ResultColumn& column : layout.columns) near_miss.Consider(column.name);
  const std::string hint = near_miss.Hint();
  return NotFound("it has no column \"{}\"{}{}", Excerpt(name), hint.empty() ? "" : "; ", hint);
}

}  // namespace

Input::Input(const Work::Input& input, std::optional<PartitionId> partition,
             client::Session& session)
    : input_(input), session_(session) {
  client::SubscribeOptions options{.once = input.once};
  if (input.split) options.parameters.emplace_back(int64_t{Raw(*partition)});
  id_ = session.Subscribe(QueryOf(input), *this, std::move(options));
}

absl::Status Input::Arrange(const ResultLayout& layout) {
  const auto column_at = [&](Place place) -> const ResultColumn& {
    return (place.in_key ? layout.key : layout.columns)[place.index];
  };
  for (const std::string& name : input_.columns) {
    const std::optional<uint32_t> selected = FindNamed(layout.columns, name);
    const std::optional<uint32_t> key = FindNamed(layout.key, name);
    if (!selected && !key) return NoSuchResultColumn(name, layout);
    places_.push_back(selected ? Place{*selected} : Place{*key, /*in_key=*/true});
  }
  for (uint32_t i = 0; i < layout.key.size(); ++i) {
    const auto found = std::ranges::find(places_, layout.key[i].field,
                                         [&](Place place) { return column_at(place).field; });
    key_places_.push_back(static_cast<uint32_t>(found - places_.begin()));
    if (found == places_.end()) places_.push_back({i, /*in_key=*/true});
  }
  for (const Place place : places_) {
    const ResultColumn& column = column_at(place);
    types_.push_back(column.type);
    if (input_.table == nullptr) continue;
    const std::optional<ColumnIndex> source = input_.table->FindColumn(column.name);
    if (!source || input_.table->columns[*source].type != column.type) {
      return FailedPrecondition("it was dropped and made again with other columns");
    }
    sources_.push_back(*source);
  }
  key_.resize(key_places_.size());
  row_.resize(places_.size());
  return absl::OkStatus();
}

void Input::OnStarted(const ResultLayout& layout) {
  const absl::Status status =
      mirror_ ? FailedPrecondition("its columns have changed") : Arrange(layout);
  if (!status.ok()) return OnError(status);
  Empty();
}

void Input::Empty() {
  mirror_.emplace(types_, key_places_);
  shadow_.emplace(types_, key_places_);
}

void Input::OnRow(const RowEvent& event) {
  for (size_t i = 0; i < key_.size(); ++i) key_[i] = event.key(i);
  const RowSet::Key key(key_);
  if (event.is_remove()) {
    if (!shadow_->Remove(key)) mirror_->Remove(key);
    return;
  }
  const bool is_add = event.kind() == EventKind::kAdd;
  for (size_t i = 0; i < row_.size(); ++i) {
    const Place place = places_[i];
    row_[i] = !place.in_key ? event.column(place.index) : is_add ? key_[place.index] : Cell{};
  }
  if (shadow_->Put(key, row_)) return;
  mirror_->Put(key, row_);
  if (mirror_->largest_column_bytes() > limits::kMirrorColumnBytes) [[unlikely]] {
    OnError(LimitExceeded("one of its columns is over the limit of {} bytes in a mirror",
                          limits::kMirrorColumnBytes));
  }
}

void Input::Prefetch(const RowEvent& event, int step) const {
  if (!mirror_) return;
  absl::InlinedVector<Cell, 4> key;
  for (size_t i = 0; i < key_.size(); ++i) key.push_back(event.key(i));
  mirror_->Prefetch(RowSet::Key(key), step);
}

void Input::OnReset(const absl::Status& /*reason*/) {
  whole_ = false;
  ++resets_;
  if (mirror_) Empty();
}

void Input::OnError(const absl::Status& reason) {
  session_.Cancel(id_);
  whole_ = false;
  status_ = WithContext(input_.Describe(), reason);
}

Mirror& Input::Anticipate(Slot slot, BatchNumber batch) {
  shadow_->Keep(*mirror_, slot, batch);
  return *mirror_;
}

}  // namespace livegrid::processor
