#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "common/query/index/box_tree.h"
#include "common/query/index/subject.h"
#include "common/query/index/substring_table.h"

namespace livegrid {

// The branches of a crowded bucket that are filed further, by a box or a substring.
class Filters {
 public:
  struct Key {
    std::shared_ptr<Subject> subject;
    std::shared_ptr<Subject> across;  // Of a box with two sides.
    std::variant<Box, SubstringTable::Window> place;
  };
  // Which images of a row are in the bucket.
  enum class Images : uint8_t { kAfter, kBefore, kBoth };

  SubstringTable::Window ChooseWindow(const Subject& subject,
                                      std::span<const std::string_view> substrings) const;
  void Add(const Key& key, QueryId query);
  // It need not be there.
  void Remove(const Key& key, QueryId query);
  bool empty() const { return filters_.empty(); }

  // Proposes `row`, which is number `index` among those that the subjects have prepared.
  void Find(uint32_t row, uint32_t index, Images images, std::string& scratch,
            std::vector<Proposal>& out);

 private:
  // All that have the same subjects, which their keys keep alive.
  struct Filter {
    const Subject* subject = nullptr;
    const Subject* across = nullptr;
    BoxTree boxes;
    std::unique_ptr<SubstringTable> substrings;
  };

  std::vector<Filter>::iterator FilterOf(const Key& key);

  std::vector<Filter> filters_;
};

}  // namespace livegrid
