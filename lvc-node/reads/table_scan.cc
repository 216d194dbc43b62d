#include "lvc-node/reads/table_scan.h"

#include <algorithm>
#include <iterator>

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
                     const Tuning& tuning, const Executor& clock)
    : schema_(std::move(schema)),
      conditions_(std::move(conditions)),
      tuning_(tuning),
      clock_(clock),
      index_(tuning.use_anchors, &clock),
      adds_(size_t{1} << tuning.chunk_rows_log2, ChangeKind::kAdd),
      rows_(schema_->EmptyColumns()) {
  const auto named = tuning.use_anchors ? NamedKeys(conditions_, *schema_) : std::nullopt;
  std::optional<RowSource> keys;
  if (named) keys.emplace(*schema_, schema_->key, ViewsOf(*named));
  const auto pinned = tuning.use_anchors ? PinnedPartitions(conditions_) : std::nullopt;
  for (Partition* partition : partitions) {
    cut_.push_back({partition->id(), partition->head()});
    if (pinned && !std::ranges::binary_search(*pinned, int64_t{Raw(partition->id())})) continue;
    Table& table = partition->tables().Find(schema_->id)->table();
    if (keys) {
      std::ranges::move(table.SnapshotOf(*keys), std::back_inserter(named_rows_));
    } else {
      readers_.emplace_back(table);
    }
  }
  std::ranges::reverse(named_rows_);
  NextChunk();
  if (pushed_down != nullptr) reduced_.emplace(*pushed_down, limits::kResultBytes);
}

absl::StatusOr<std::optional<ScanPage>> TableScan::Advance(Counters& counters) {
  for (const uint64_t pause = page_work_ + tuning_.slice_work; !IsPageDone();) {
    if (page_work_ >= pause) return std::nullopt;
    LG_ASSIGN_OR_RETURN(const uint64_t work, Step(counters));
    page_work_ += work;
  }
  return TakePage();
}

size_t TableScan::HeldBytes() const {
  size_t bytes = 0;
  for (const TableReader& reader : readers_) bytes += reader.HeldBytes();
  for (const auto& chunk : named_rows_) bytes += BytesOf(*chunk);
  return bytes;
}

absl::StatusOr<uint64_t> TableScan::Step(Counters& counters) {
  const Time start = clock_.Now();
  if (index_.size() < conditions_.size()) {
    const QueryId query = index_.Add(*std::exchange(conditions_[index_.size()], nullptr));
    AddCost({.query = query, .time = clock_.Now() - start});
    return kIndexingWork;
  }
  const ColumnViews chunk = ViewsOf(*chunk_);
  const auto adds = std::span(adds_).first(chunk.front().size);
  QueryIndex::Slice slice =
      index_.MatchFrom(Changes::Of(schema_->id, adds, chunk), row_, found_, stride_.rows());
  Duration charged{};
  for (const QueryCost& cost : index_.costs()) {
    AddCost(cost);
    charged += cost.time;
  }
  if (reduced_) {
    LG_RETURN_IF_ERROR(reduced_->Add(chunk, found_));
    slice.work += kReducingWork * found_.size();
  } else {
    slice.end = TakeFound(chunk, slice.end);
  }
  const uint32_t rows = slice.end - std::exchange(row_, slice.end);
  counters.Add(Counter::kScannedRows, rows);
  if (row_ == adds.size()) NextChunk();
  const Duration time = clock_.Now() - start;
  stride_.Note(rows, time);
  // The rest went on reading the rows, for all conditions alike, and on what was done with them.
  if (!conditions_.empty()) {
    const auto any = static_cast<QueryId>(steps_++ % conditions_.size());
    AddCost({.query = found_.empty() ? any : found_.back().query, .time = time - charged});
  }
  return WorkOf(slice.work, time);
}

void TableScan::AddCost(const QueryCost& cost) {
  if (cost.faults == 0 && cost.time <= Duration::zero()) return;
  QueryCost& sum = costs_.try_emplace(cost.query, QueryCost{cost.query}).first->second;
  sum.faults += cost.faults;
  sum.time += cost.time;
}

uint32_t TableScan::TakeFound(const ColumnViews& chunk, uint32_t end) {
  std::vector<uint32_t> taken;
  for (const Match& match : found_) {
    if (taken.empty() || taken.back() != match.row) {
      if (page_bytes_ >= tuning_.scan_page_bytes) {
        end = match.row;
        break;
      }
      taken.push_back(match.row);
      for (const ColumnView& column : chunk) page_bytes_ += column.CellBytes(match.row);
    }
    matches_.push_back(
        {rows_.front().size() + static_cast<uint32_t>(taken.size()) - 1, match.query});
    page_bytes_ += sizeof(Match);
  }
  for (size_t column = 0; column < rows_.size(); ++column) {
    rows_[column].AppendRows(chunk[column], taken);
  }
  return end;
}

void TableScan::NextChunk() {
  row_ = 0;
  chunk_ = nullptr;
  if (!named_rows_.empty()) {
    chunk_ = std::move(named_rows_.back());
    named_rows_.pop_back();
  }
  for (; !readers_.empty(); readers_.pop_front()) {
    chunk_ = readers_.front().Next();
    if (chunk_) return;
  }
}

bool TableScan::IsPageDone() const {
  return !chunk_ || page_work_ >= tuning_.turn_work || page_bytes_ >= tuning_.scan_page_bytes;
}

absl::StatusOr<ScanPage> TableScan::TakePage() {
  ScanPage page{
      .matches = std::exchange(matches_, {}), .last = !chunk_, .cut = cut_, .table = schema_->id};
  for (const auto& [query, cost] : std::exchange(costs_, {})) page.costs.push_back(cost);
  std::ranges::sort(page.costs, {}, &QueryCost::query);
  page_work_ = 0;
  page_bytes_ = 0;
  if (!reduced_) {
    page.rows = ColumnBlock::CopyOf(ViewsOf(rows_));
    for (Column& column : rows_) column.Clear();
  } else if (page.last) {
    page.partial =
        reduced_->TakePartial(std::min(tuning_.scan_page_bytes, limits::kResultBatchBytes));
    LG_RETURN_IF_ERROR(reduced_->error());
    page.last = !reduced_->has_partial();
  }
  return page;
}

}  // namespace livegrid::node
