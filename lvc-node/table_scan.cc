#include "lvc-node/table_scan.h"

#include <algorithm>

#include "common/query/index/anchors.h"
#include "common/query/index/pinned_partitions.h"

namespace livegrid::node {
namespace {

// Indexing a condition costs about as much as scanning this many rows.
constexpr uint64_t kIndexingWork = 256;
// And so does grouping or sorting a row.
constexpr uint64_t kReducingWork = 8;

std::optional<std::vector<Column>> NamedKeys(std::span<const ExpressionPtr> conditions,
                                             const Schema& schema) {
  std::optional<std::vector<Column>> all;
  for (const ExpressionPtr& condition : conditions) {
    const size_t room = limits::kLookupKeys - (all ? all->front().size() : 0);
    auto keys = PinnedValues(*condition, schema, schema.key, room);
    if (!keys) return std::nullopt;
    if (!all) {
      all = std::move(keys);
      continue;
    }
    for (size_t i = 0; i < keys->size(); ++i) (*all)[i].AppendAll((*keys)[i].view());
  }
  return all;
}

}  // namespace

TableScan::TableScan(SchemaPtr schema, std::vector<ExpressionPtr> conditions,
                     const SelectPlan* pushed_down, std::span<Partition* const> partitions,
                     const Tuning& tuning)
    : schema_(std::move(schema)),
      conditions_(std::move(conditions)),
      tuning_(tuning),
      index_(tuning.use_anchors),
      adds_(size_t{1} << tuning.chunk_rows_log2, ChangeKind::kAdd) {
  const auto named = tuning.use_anchors ? NamedKeys(conditions_, *schema_) : std::nullopt;
  std::optional<RowSource> keys;
  if (named) keys.emplace(*schema_, schema_->key, ViewsOf(*named));
  const auto pinned = tuning.use_anchors ? PinnedPartitions(conditions_) : std::nullopt;
  for (Partition* partition : partitions) {
    cut_.push_back({partition->id(), partition->head()});
    if (pinned && !std::ranges::binary_search(*pinned, int64_t{Raw(partition->id())})) continue;
    Table& table = partition->tables().Find(schema_->id)->table();
    const TableSnapshot snapshot = keys ? table.SnapshotOf(*keys) : table.Snapshot();
    chunks_.insert(chunks_.end(), snapshot.begin(), snapshot.end());
  }
  std::ranges::reverse(chunks_);
  if (pushed_down != nullptr) {
    reduced_.emplace(*pushed_down, limits::kResultBytes);
    index_.Add(*conditions_.front());
  }
}

absl::StatusOr<ScanPage> TableScan::NextPage(Counters& counters) {
  if (reduced_) return NextPartial(counters);
  return NextRows(counters);
}

absl::StatusOr<ScanPage> TableScan::NextPartial(Counters& counters) {
  for (uint64_t work = 0; !chunks_.empty() && work < tuning_.turn_work;) {
    const ColumnViews chunk = ViewsOf(*chunks_.back());
    const QueryIndex::Slice slice = MatchSlice(chunk);
    LG_RETURN_IF_ERROR(reduced_->Add(chunk, found_));
    work += Advance(slice, counters) + (kReducingWork * found_.size());
  }
  ScanPage page;
  if (chunks_.empty()) {
    page.partial =
        reduced_->TakePartial(std::min(tuning_.scan_page_bytes, limits::kResultBatchBytes));
    LG_RETURN_IF_ERROR(reduced_->error());
    page.last = !reduced_->has_partial();
  }
  page.cut = cut_;
  return page;
}

ScanPage TableScan::NextRows(Counters& counters) {
  ScanPage page;
  std::vector<Column> rows = schema_->EmptyColumns();
  size_t bytes = 0;
  for (uint64_t work = 0;
       !chunks_.empty() && work < tuning_.turn_work && bytes < tuning_.scan_page_bytes;) {
    if (index_.size() < conditions_.size()) {
      index_.Add(*conditions_[index_.size()]);
      work += kIndexingWork;
    } else {
      work += ScanSlice(rows, page.matches, bytes, counters);
    }
  }
  page.rows = ColumnBlock::CopyOf(ViewsOf(rows));
  page.last = chunks_.empty();
  page.cut = cut_;
  return page;
}

uint64_t TableScan::ScanSlice(std::vector<Column>& rows, std::vector<Match>& matches, size_t& bytes,
                              Counters& counters) {
  const ColumnViews chunk = ViewsOf(*chunks_.back());
  QueryIndex::Slice slice = MatchSlice(chunk);

  std::vector<uint32_t> taken;
  for (const Match& match : found_) {
    if (taken.empty() || taken.back() != match.row) {
      if (bytes >= tuning_.scan_page_bytes) {
        slice.end = match.row;
        break;
      }
      taken.push_back(match.row);
      for (const ColumnView& column : chunk) bytes += column.CellBytes(match.row);
    }
    matches.push_back({rows.front().size() + static_cast<uint32_t>(taken.size()) - 1, match.query});
    bytes += sizeof(Match);
  }
  for (size_t column = 0; column < rows.size(); ++column) {
    rows[column].AppendRows(chunk[column], taken);
  }
  return Advance(slice, counters);
}

QueryIndex::Slice TableScan::MatchSlice(const ColumnViews& chunk) {
  const auto adds = std::span(adds_).first(chunk.front().size);
  return index_.MatchFrom(Changes::Of(schema_->id, adds, chunk), row_, found_);
}

uint64_t TableScan::Advance(QueryIndex::Slice slice, Counters& counters) {
  const uint32_t scanned = slice.end - std::exchange(row_, slice.end);
  counters.Add(Counter::kScannedRows, scanned);
  if (row_ == chunks_.back()->front().size()) {
    chunks_.pop_back();
    row_ = 0;
  }
  return slice.work;
}

}  // namespace livegrid::node
