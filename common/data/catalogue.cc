#include "common/data/catalogue.h"

#include <algorithm>

namespace livegrid {

SchemaPtr Catalogue::Find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      tables, [&](const SchemaPtr& table) { return SameName(table->name, name); });
  return found == tables.end() ? nullptr : *found;
}

SchemaPtr Catalogue::Find(TableId id) const {
  const auto found = std::ranges::lower_bound(tables, id, {}, &Schema::id);
  return found == tables.end() || (*found)->id != id ? nullptr : *found;
}

}  // namespace livegrid
