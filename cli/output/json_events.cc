#include "cli/output/json_events.h"

#include "common/data/value_text.h"

namespace livegrid::cli {
namespace {

std::vector<std::string> Labels(const std::vector<ResultColumn>& columns) {
  std::vector<std::string> labels;
  for (const ResultColumn& column : columns) {
    AppendJsonString(column.name, labels.emplace_back());
    labels.back() += ':';
  }
  return labels;
}

void AppendMember(const std::string& label, const RowEvent::Cell& cell, std::string& out) {
  if (cell.column == nullptr) return;
  if (out.back() != '{') out += ',';
  out += label;
  if (cell.column->type == kStringType && !cell.column->IsNull(cell.index)) {
    AppendJsonString(cell.column->Text(cell.index), out);  // Spares the copy into a Value.
  } else {
    AppendValueJson(cell.Get(), out);
  }
}

}  // namespace

JsonEvents::JsonEvents(Output& output, std::optional<size_t> query)
    : output_(output), ending_(query ? fmt::format(",\"query\":{}}}\n", *query) : "}\n") {}

void JsonEvents::OnStarted(const ResultLayout& layout) {
  key_labels_ = Labels(layout.key);
  column_labels_ = Labels(layout.columns);
}

void JsonEvents::OnRow(const RowEvent& event) {
  std::string& out = output_.buffer();
  out.append(R"({"op":")").append(event.operation()).append(R"(","key":{)");
  for (size_t i = 0; i < key_labels_.size(); ++i) AppendMember(key_labels_[i], event.key(i), out);
  if (event.is_remove()) {
    out.append(R"(},"reason":")").append(event.reason()).append(1, '"');
  } else {
    out += R"(},"row":{)";
    for (size_t i = 0; i < column_labels_.size(); ++i) {
      AppendMember(column_labels_[i], event.column(i), out);
    }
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
