#include "common/query/sql/select_list.h"

#include <algorithm>
#include <charconv>

#include "common/base/limits.h"

namespace livegrid::sql {

absl::Status SelectList::Add(const Select::Item& item) {
  if (const auto* star = std::get_if<Select::Star>(&item.value)) {
    LG_ASSIGN_OR_RETURN(const std::span<const Scope::Table> tables,
                        scope_.Qualified(context_.source, star->table));
    for (const Scope::Table& table : tables) AddColumns(table, item.place);
  } else {
    const Expr value = std::get<Expr>(item.value);
    items_.push_back({item.alias ? item.alias->text : NameOf(value), value});
  }
  if (items_.size() <= limits::kColumns) return absl::OkStatus();
  return context_.source.At(
      item.place, LimitExceeded("the result is over the limit of {} columns", limits::kColumns));
}

void SelectList::AddColumns(const Scope::Table& table, Place star) {
  auto& [nodes, names] = *context_.expressions;
  const std::span columns(table.schema->columns);
  const size_t end =
      std::clamp<size_t>(context_.arguments->star_columns, kFirstUserColumn, columns.size());
  for (const ColumnSpec& column : columns.first(end).subspan(kFirstUserColumn)) {
    if (column.hidden) continue;
    const auto first = static_cast<uint32_t>(nodes.size());
    nodes.push_back(
        {.kind = NodeKind::kColumn, .name = static_cast<uint32_t>(names.size()), .place = star});
    names.push_back({Name{table.name, star}, {column.name, star}});
    items_.push_back({column.name, {first, first + 1}});
  }
}

std::string SelectList::NameOf(Expr expr) const {
  const Node& root = context_.expressions->RootOf(expr);
  if (root.kind == NodeKind::kColumn) {
    if (const auto column = scope_.Find(context_.expressions->names[root.name])) {
      return scope_.SpecOf(*column).name;
    }
  }
  return Excerpt(root.place);
}

absl::StatusOr<std::optional<size_t>> SelectList::FindPosition(Expr expr,
                                                               std::string_view clause) const {
  const Node& root = context_.expressions->RootOf(expr);
  if (root.kind == NodeKind::kString || root.kind == NodeKind::kParameter) {
    return context_.source.At(root.place, InvalidArgument("{} a constant has no effect", clause),
                              root.kind == NodeKind::kString ? "a name takes double quotes, or none"
                                                             : "a parameter cannot name a column");
  }
  if (root.kind != NodeKind::kNumber) return std::nullopt;
  size_t position = 0;
  const char* end = std::from_chars(root.place.begin(), root.place.end(), position).ptr;
  if (end == root.place.end() && position >= 1 && position <= items_.size()) return position - 1;
  return context_.source.At(
      root.place, InvalidArgument("a position in {} is from 1 to {}, not {}", clause, items_.size(),
                                  Excerpt(root.place)));
}

std::optional<size_t> SelectList::FindName(Expr expr) const {
  const Node& root = context_.expressions->RootOf(expr);
  if (root.kind != NodeKind::kColumn) return std::nullopt;
  const ColumnName& name = context_.expressions->names[root.name];
  const auto found = std::ranges::find_if(
      items_, [&](const Item& item) { return SameName(item.name, name.column.text); });
  if (name.table || found == items_.end()) return std::nullopt;
  return found - items_.begin();
}

absl::StatusOr<Expr> SelectList::ExpandAliases(Expr expr,
                                               const std::vector<ColumnIndex>* grouped) const {
  auto& [nodes, names] = *context_.expressions;
  const std::vector<uint32_t> starts = context_.expressions->Starts(expr);
  std::vector<Node> reversed;
  uint32_t aggregate_start = expr.end;
  for (uint32_t i = expr.end; i-- > expr.first;) {
    if (nodes[i].kind == NodeKind::kAggregate) {
      aggregate_start = std::min(aggregate_start, starts[i - expr.first]);
    }
    Expr part{i, i + 1};
    if (const std::optional<size_t> item = FindName(part)) {
      const auto column = scope_.Find(names[nodes[i].name]);
      const bool hidden = !column || (grouped != nullptr && i < aggregate_start &&
                                      std::ranges::count(*grouped, *column) == 0);
      if (hidden) {
        part = items_[*item].value;
        const size_t text = context_.expressions->PlaceOf(part).size();
        LG_RETURN_IF_ERROR(context_.Charge(text + (part.size() * sizeof(Node)), nodes[i].place));
      }
    }
    for (uint32_t k = part.end; k-- > part.first;) reversed.push_back(nodes[k]);
  }
  const auto first = static_cast<uint32_t>(nodes.size());
  nodes.insert(nodes.end(), reversed.rbegin(), reversed.rend());
  return Expr{first, static_cast<uint32_t>(nodes.size())};
}

}  // namespace livegrid::sql
