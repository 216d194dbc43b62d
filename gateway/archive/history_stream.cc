#include "gateway/archive/history_stream.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "common/base/limits.h"
#include "common/base/stride.h"
#include "common/data/change_buffer.h"
#include "common/data/system_tables.h"
#include "common/query/evaluator.h"
#include "common/query/results/column_batch.h"
#include "gateway/archive/merged_log.h"

namespace livegrid::gateway {
namespace {

// With one more change of the largest rows, it still fits a message.
constexpr size_t kPageBytes = 256 * limits::kKiB;
// About what it holds of the journal, and of changes and pages made from that.
constexpr size_t kHeldBytes = 6 * limits::kMiB;
constexpr auto kSlice = std::chrono::microseconds(250);
constexpr int kStarts = 4;

EventKind EventOf(ChangeKind change, bool had_row, bool has_row) {
  if (has_row) return had_row ? EventKind::kUpdate : EventKind::kAdd;
  if (change == ChangeKind::kUpdate) return EventKind::kFiltered;
  return change == ChangeKind::kExpire ? EventKind::kExpired : EventKind::kDeleted;
}

void AppendImage(const ColumnViews& image, uint32_t row, bool is_there, std::vector<Column>& out) {
  for (size_t i = 0; i < out.size(); ++i) {
    is_there ? out[i].Append(image[i], row) : out[i].AppendNull();
  }
}

ColumnBlock TakeBlock(std::vector<Column>& columns) {
  ColumnBlock block = ColumnBlock::CopyOf(ViewsOf(columns));
  for (Column& column : columns) column.Clear();
  return block;
}

class HistoryStream final : public PageStream<HistoryPage> {
 public:
  HistoryStream(const HistoryContext& context, GuestPtr guest, HistoryRequest request)
      : context_(context), guest_(std::move(guest)), request_(std::move(request)) {}

  void Next(Done done) override {
    done_ = std::move(done);
    advance_.Pull();
  }

 private:
  void Advance() {
    if (!done_) return;
    if (ended_) return std::exchange(done_, nullptr)(std::nullopt);
    Account& account = *guest_->account();
    const Time start = executor_.Now();
    if (account.paused_until() > start) return advance_.PullAt(account.paused_until());

    const absl::Status status = Work(start + kSlice);
    account.SpendOther(start, executor_.Now() - start);
    context_.counters.CountError(status);
    if (!status.ok()) return std::exchange(done_, nullptr)(status);
    ended_ = !has_changes() && log_->finished();
    if (ended_ || is_full()) std::exchange(done_, nullptr)(TakePage());
  }

  absl::Status Open() {
    const Catalogue& catalogue = context_.router.map().catalogue;
    const absl::StatusOr<SchemaPtr> table = FindTable(request_.table, catalogue, &guest_->rights());
    LG_RETURN_IF_ERROR(context_.router.VouchFor(table.status()));
    table_ = *table;
    if (IsComputedTable(table_->id)) {
      return InvalidArgument("{} is computed, so it has no history", table_->name);
    }
    Expression condition = Expression::OfConstant(true, kBoolType);
    if (!request_.condition.empty()) {
      LG_ASSIGN_OR_RETURN(
          condition, CompileCondition(request_.condition, *table_, catalogue,
                                      {.now = executor_.Now(), .functions = context_.functions}));
    }
    if (!guest_->rights().is_admin()) LG_RETURN_IF_ERROR(guest_->account()->CheckMemory());
    holding_.Set(kHeldBytes);
    condition_.emplace(condition);
    Start();
    return absl::OkStatus();
  }

  void Start() {
    ++starts_;
    changes_.emplace(*table_);
    row_ = 0;
    for (Column& column : facts_) column.Clear();
    before_ = after_ = table_->EmptyColumns();
    log_.emplace(context_.router, request_.since, request_.until, advance_);
  }

  absl::Status FollowRule() {
    LG_ASSIGN_OR_RETURN(const Rule rule, guest_->rights().ReadRule(*table_));
    if (rule_ && rule.hash == rule_hash_) return absl::OkStatus();
    if (rule_) return Aborted("the rows that the user may read have changed; ask again");
    rule_.emplace(rule.condition ? *rule.condition : Expression::OfConstant(true, kBoolType));
    rule_hash_ = rule.hash;
    return absl::OkStatus();
  }

  absl::Status Work(Time pause) {
    LG_RETURN_IF_ERROR(guest_->Check());
    if (!log_) LG_RETURN_IF_ERROR(Open());
    LG_RETURN_IF_ERROR(FollowRule());
    // The oldest records are the next to be trimmed. Until a page has gone, that leaves no gap.
    if (log_->overtaken() && !has_given_page_ && starts_ < kStarts) Start();
    LG_RETURN_IF_ERROR(log_->error());
    for (Time now = executor_.Now(); !is_full();) {
      if (now >= pause) {
        advance_.PullInBackground();
        break;
      }
      if (has_changes()) {
        const uint32_t rows = AddSomeChanges();
        stride_.Note(rows, executor_.Now() - now);
      } else if (std::optional<ChangeRecord> record = log_->Take()) {
        LG_RETURN_IF_ERROR(Load(*std::move(record)));
      } else {
        break;
      }
      now = executor_.Now();
    }
    return absl::OkStatus();
  }

  absl::Status Load(ChangeRecord record) {
    record_ = std::move(record);
    changes_->Clear();
    row_ = 0;
    return record_.ForEachTable([&](TableId id) { return id == table_->id; },
                                [&](const Changes& changes) {
                                  LG_RETURN_IF_ERROR(changes.CheckAgainst(*table_));
                                  changes_->AppendAll(changes);
                                  return absl::OkStatus();
                                });
  }

  // Returns how many it has looked at.
  uint32_t AddSomeChanges() {
    const Changes changes = changes_->View();
    const uint32_t first = row_;
    const uint32_t count =
        std::min({static_cast<uint32_t>(changes_->size()) - first, stride_.rows(), kTileLanes});
    const auto test = [&](const Shape& shape) {
      return evaluator_.Test(shape, Lanes::Repeat(0), changes.before, changes.after,
                             Lanes::From(first), count);
    };
    const Evaluator::Truths visible = test(*rule_);
    const Evaluator::Truths wanted = test(*condition_);
    for (uint32_t lane = 0; lane < count && !is_full(); ++lane, ++row_) {
      const ChangeKind kind = changes.kinds[row_];
      const bool had_row = kind != ChangeKind::kAdd && visible.before.Test(lane);
      const bool has_row = kind < ChangeKind::kRemove && visible.after.Test(lane);
      if (!(had_row && wanted.before.Test(lane)) && !(has_row && wanted.after.Test(lane))) continue;
      facts_[HistoryPage::kTime].AppendInt(record_.time().time_since_epoch().count());
      facts_[HistoryPage::kPartition].AppendInt(Raw(record_.partition()));
      facts_[HistoryPage::kSequence].AppendInt(static_cast<int64_t>(Raw(record_.sequence())));
      facts_[HistoryPage::kKind].AppendInt(Raw(EventOf(kind, had_row, has_row)));
      AppendImage(changes.before, row_, had_row, before_);
      AppendImage(changes.after, row_, has_row, after_);
    }
    return count;
  }

  bool has_changes() const { return row_ < changes_->size(); }
  bool is_full() const {
    return results::BytesOf(before_) + results::BytesOf(after_) >= kPageBytes;
  }

  HistoryPage TakePage() {
    const bool is_first = !std::exchange(has_given_page_, true);
    return {is_first ? table_ : nullptr, is_first && log_->trimmed(), TakeBlock(facts_),
            TakeBlock(before_), TakeBlock(after_)};
  }

  HistoryContext context_;
  Executor& executor_ = context_.router.executor();
  GuestPtr guest_;
  Holding holding_{*guest_->account()};
  HistoryRequest request_;
  Done done_;
  Trigger advance_{executor_, [this] { Advance(); }};

  SchemaPtr table_;
  std::optional<Shape> condition_;
  std::optional<Shape> rule_;
  uint64_t rule_hash_ = 0;
  Evaluator evaluator_;
  Stride stride_;

  int starts_ = 0;
  std::optional<MergedLog> log_;
  ChangeRecord record_;
  std::optional<ChangeBuffer> changes_;  // Of that record, from `row_` on.
  uint32_t row_ = 0;

  std::vector<Column> facts_ = {Column(kTimestampType), Column(kInt64Type), Column(kInt64Type),
                                Column(kInt64Type)};
  std::vector<Column> before_;
  std::vector<Column> after_;
  bool has_given_page_ = false;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<PageStream<HistoryPage>> OpenHistoryStream(const HistoryContext& context,
                                                           GuestPtr guest, HistoryRequest request) {
  return std::make_unique<HistoryStream>(context, std::move(guest), std::move(request));
}

}  // namespace livegrid::gateway
