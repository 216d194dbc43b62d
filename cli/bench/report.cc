#include "cli/bench/report.h"

#include <algorithm>
#include <cmath>
#include <fstream>

#include "cli/output/csv_text.h"
#include "cli/output/terminal_text.h"
#include "common/data/value_text.h"
#include "common/wire/system/cores.h"

namespace livegrid::cli::bench {
namespace {

std::string CpuModel() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "unknown";
}

}  // namespace

void Report::Add(std::string name, Value value) {
  names_.emplace_back(prefix_ + std::move(name));
  values_.push_back(std::move(value));
}

void Report::Add(std::string name, double value, int digits) {
  const auto unscaled = static_cast<Int128>(std::round(value * std::pow(10, digits)));
  Add(std::move(name), Decimal{.unscaled = unscaled, .scale = static_cast<uint8_t>(digits)});
}

void Report::AddMachine() {
  Add("cores", static_cast<int64_t>(UsableCores()));
  Add("cpu", CpuModel());
}

std::optional<double> Report::Number(std::string_view name) const {
  const auto found = std::ranges::find(names_, Value(std::string(name)));
  if (found == names_.end()) return std::nullopt;
  const auto& number = std::get<Decimal>(values_[found - names_.begin()]);
  return static_cast<double>(number.unscaled) / std::pow(10, number.scale);
}

std::string Report::Text(Format format) const {
  std::string text;
  if (format == Format::kCsv) {
    AppendCsvLine(names_, text);
    AppendCsvLine(values_, text);
    return text;
  }
  size_t width = 0;
  for (const Value& name : names_) width = std::max(width, std::get<std::string>(name).size());
  for (size_t i = 0; i < names_.size(); ++i) {
    const auto& name = std::get<std::string>(names_[i]);
    if (format == Format::kTable) {
      text += fmt::format("{:<{}}{}\n", name, width + 2, ShownValue(values_[i]));
    } else {
      text += fmt::format("{}\"{}\":", i == 0 ? '{' : ',', name);
      AppendValueJson(values_[i], text);
    }
  }
  return format == Format::kTable ? text : text + "}\n";
}

}  // namespace livegrid::cli::bench
