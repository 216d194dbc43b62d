#include "gateway/results/gathered_events.h"

#include <algorithm>

#include "common/base/limits.h"
#include "common/query/results/column_batch.h"

namespace livegrid::gateway {
namespace {

constexpr size_t kMostBundles = 16;
// A bundle goes when it has this many bytes of rows, so that they are still in the cache.
constexpr size_t kBundleBytes = 64 * limits::kKiB;
constexpr size_t kEventsAtOnce = 64 * 1024;

}  // namespace

void GatheredEvents::Add(const SharedResult& result, const Readers& readers, const Changes& rows,
                         std::span<const EventKind> events) {
  Bundle& bundle = BundleFor(rows.after);
  for (size_t i = 0; i < rows.after.size(); ++i) {
    bundle.after[i].AppendAll(rows.after[i]);
    bundle.before[i].AppendAll(rows.before[i]);
  }
  bundle.kinds.insert(bundle.kinds.end(), rows.kinds.begin(), rows.kinds.end());
  bundle.events.insert(bundle.events.end(), events.begin(), events.end());
  for (const auto& [key, reader] : readers) bundle.addressees.push_back({reader, &result});
  bundle.parts.push_back({static_cast<uint32_t>(bundle.events.size()),
                          static_cast<uint32_t>(bundle.addressees.size())});
  if (BytesOf(bundle) >= kBundleBytes || bundle.addressees.size() >= kEventsAtOnce) Deliver(bundle);
}

GatheredEvents::Bundle& GatheredEvents::BundleFor(std::span<const ColumnView> columns) {
  for (Bundle& bundle : bundles_) {
    if (std::ranges::equal(bundle.after, columns, {}, &Column::type, &ColumnView::type)) {
      return bundle;
    }
  }
  if (bundles_.size() == kMostBundles) {
    Deliver(bundles_.front());
    bundles_.erase(bundles_.begin());
  }
  Bundle& bundle = bundles_.emplace_back();
  for (const ColumnView& column : columns) bundle.after.emplace_back(column.type);
  bundle.before = bundle.after;
  return bundle;
}

size_t GatheredEvents::BytesOf(const Bundle& bundle) {
  return results::BytesOf(bundle.after) + results::BytesOf(bundle.before);
}

void GatheredEvents::Deliver() {
  for (Bundle& bundle : bundles_) Deliver(bundle);
}

void GatheredEvents::Deliver(Bundle& bundle) {
  if (bundle.parts.empty()) return;
  const Changes rows{
      .kinds = bundle.kinds, .after = ViewsOf(bundle.after), .before = ViewsOf(bundle.before)};
  const auto resolve = [&](QueryId place) {
    const auto [reader, result] = bundle.addressees[Raw(place)];
    return reader->reading == result ? &reader->subscription : nullptr;
  };
  Part done;
  for (const Part& part : bundle.parts) {
    for (uint32_t row = done.rows_end; row < part.rows_end; ++row) {
      for (uint32_t place = done.addressees_end; place < part.addressees_end; ++place) {
        matches_.push_back({row, QueryId{place}, bundle.events[row]});
      }
      if (matches_.size() < kEventsAtOnce && row + 1 < bundle.events.size()) continue;
      delivery_.Deliver(rows, matches_, resolve, nullptr);
      matches_.clear();
    }
    done = part;
  }
  Clear(bundle);
}

void GatheredEvents::Clear(Bundle& bundle) {
  const bool had_large_rows = BytesOf(bundle) > 4 * kBundleBytes;
  for (std::vector<Column>* image : {&bundle.after, &bundle.before}) {
    for (Column& column : *image) {
      column.Clear();
      if (had_large_rows) column.ShrinkToFit();
    }
  }
  bundle.kinds.clear();
  bundle.events.clear();
  bundle.addressees.clear();
  bundle.parts.clear();
}

}  // namespace livegrid::gateway
