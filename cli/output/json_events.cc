#include "cli/output/json_events.h"

#include "cli/output/cell_text.h"
#include "common/data/value_text.h"

namespace livegrid::cli {
namespace {

void AppendMember(std::string_view label, const Cell& cell, std::string& out) {
  if (cell.column == nullptr) return;
  if (out.back() == '{') label.remove_prefix(1);
  AppendCellJson(cell, out.append(label));
}

}  // namespace

JsonEvents::JsonEvents(Output& output, Interner<Labels>& labels, std::optional<size_t> query)
    : output_(output),
      ending_(query ? fmt::format(",\"query\":{}}}\n", *query) : "}\n"),
      all_labels_(labels) {}

void JsonEvents::OnStarted(const ResultLayout& layout) {
  Labels labels;
  labels.reserve(layout.key.size() + layout.columns.size());
  std::string joined;
  for (const auto* columns : {&layout.key, &layout.columns}) {
    for (const ResultColumn& column : *columns) {
      std::string& label = labels.emplace_back(",");
      AppendJsonString(column.name, label);
      joined += label += ':';
    }
  }
  labels_ = all_labels_.Get(joined, [&] { return std::move(labels); });
}

void JsonEvents::OnRow(const RowEvent& event) {
  const ResultLayout& layout = event.layout();
  auto label = labels_->begin();
  std::string& out = output_.buffer();
  out.append(R"({"op":")").append(event.operation()).append(R"(","key":{)");
  for (size_t i = 0; i < layout.key.size(); ++i) AppendMember(*label++, event.key(i), out);
  if (event.is_remove()) {
    out.append(R"(},"reason":")").append(event.reason()) += '"';
  } else {
    out += R"(},"row":{)";
    for (size_t i = 0; i < layout.columns.size(); ++i) AppendMember(*label++, event.column(i), out);
    out += '}';
  }
  out += ending_;
  output_.FlushIfFull();
}

void JsonEvents::OnTotal(uint64_t rows) {
  if (std::exchange(total_, rows) != rows && live_) PrintWithTotal("total");
}

void JsonEvents::OnLive() {
  live_ = true;
  PrintWithTotal("live");
}

void JsonEvents::PrintWithTotal(std::string_view op) {
  std::string& out = output_.buffer();
  out.append(R"({"op":")").append(op).append(1, '"');
  if (total_.has_value()) out += fmt::format(R"(,"rows":{})", *total_);
  out += ending_;
}

void JsonEvents::PrintNotice(std::string_view op, const absl::Status& reason) {
  live_ = false;
  std::string& out = output_.buffer();
  out.append(R"({"op":")").append(op).append(R"(","reason":)");
  AppendJsonString(Message(reason), out);
  out += ending_;
}

}  // namespace livegrid::cli
