#include "common/query/index/filters.h"

#include <algorithm>
#include <array>

#include "common/query/functions/unicode.h"
#include "common/query/index/order_key.h"

namespace livegrid {
namespace {

using Window = SubstringTable::Window;

uint64_t KeyOf(const Subject* subject, Image image, uint32_t index) {
  return subject == nullptr ? 0 : OrderKey(subject->values(image), subject->offset() + index);
}

}  // namespace

std::vector<Filters::Filter>::iterator Filters::FilterOf(const Key& key) {
  return std::ranges::find_if(filters_, [&](const Filter& filter) {
    return filter.subject == key.subject.get() && filter.across == key.across.get();
  });
}

Window Filters::ChooseWindow(const Subject& subject,
                             std::span<const std::string_view> substrings) const {
  for (const Filter& filter : filters_) {
    if (filter.subject == &subject && filter.substrings) {
      return filter.substrings->Choose(substrings);
    }
  }
  return SubstringTable().Choose(substrings);
}

void Filters::Add(const Key& key, QueryId query) {
  auto filter = FilterOf(key);
  if (filter == filters_.end()) {
    filter = filters_.insert(filter, {key.subject.get(), key.across.get()});
  }
  if (const auto* box = std::get_if<Box>(&key.place)) return filter->boxes.Add(*box, query);
  if (!filter->substrings) filter->substrings = std::make_unique<SubstringTable>();
  filter->substrings->Add(std::get<Window>(key.place), query);
}

void Filters::Remove(const Key& key, QueryId query) {
  const auto filter = FilterOf(key);
  if (filter == filters_.end()) return;
  if (const auto* box = std::get_if<Box>(&key.place)) {
    filter->boxes.Remove(*box, query);
  } else if (filter->substrings) {
    filter->substrings->Remove(std::get<Window>(key.place), query);
    if (filter->substrings->empty()) filter->substrings.reset();
  }
  if (filter->boxes.empty() && !filter->substrings) filters_.erase(filter);
}

void Filters::Find(uint32_t row, uint32_t index, Images images, std::string& scratch,
                   std::vector<Proposal>& out) {
  for (const Filter& filter : filters_) {
    const Subject& subject = *filter.subject;
    const bool touched =
        subject.touched() || (filter.across != nullptr && filter.across->touched());
    const std::array wanted = {images != Images::kBefore,
                               images == Images::kBefore || (images == Images::kBoth && touched)};
    std::array<BoxTree::Point, 2> points;
    std::array<const BoxTree::Point*, 2> sought{};
    for (const Image image : {kAfter, kBefore}) {
      const ColumnView& values = subject.values(image);
      if (!wanted[image] || values.IsNull(subject.offset() + index)) continue;
      points[image] = {KeyOf(&subject, image, index), KeyOf(filter.across, image, index)};
      sought[image] = &points[image];
      if (!filter.substrings) continue;
      scratch.clear();
      unicode::AppendFolded(values.Text(subject.offset() + index), scratch);
      filter.substrings->Find(scratch, row, out);
    }
    filter.boxes.Find(sought[kAfter], sought[kBefore], row, out);
  }
}

}  // namespace livegrid
