#include "cli/load/json_reader.h"

#include <simdjson.h>

#include <algorithm>
#include <deque>

#include "cli/load/flat_json.h"
#include "cli/process/input.h"
#include "common/data/number_text.h"

namespace livegrid::cli {
namespace {

namespace json = simdjson::ondemand;
using simdjson::error_code;

bool IsSpace(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

// simdjson checks a token only when it converts it, and converting a number would lose digits.
bool IsScalar(std::string_view token, json::json_type type) {
  if (type == json::json_type::number) return ScanNumber(token).has_value();
  return token == "true" || token == "false" || token == "null";
}

// Mistakes of the whole file, which would otherwise be reported for each of its lines.
absl::Status CheckFirstLine(std::string_view line) {
  const std::string_view inside = Trim(line.substr(1));
  if (line[0] == '[' && (inside.empty() || inside[0] == '{' || inside[0] == ']')) {
    return InvalidArgument(
        "this is a JSON array, and load reads JSON Lines, an object a line; `jq -c '.[]'` converts "
        "it");
  }
  if (line == "{") {
    return InvalidArgument(
        "this object spans lines, and load reads JSON Lines, an object a line; `jq -c .` converts "
        "it");
  }
  return absl::OkStatus();
}

class JsonReader final : public RecordReader {
 private:
  absl::StatusOr<Step> Read(std::string_view text, Record& record) override {
    const size_t end = text.find('\n');
    if (end == std::string_view::npos && !ended()) return Step::kNeedMore;
    std::string_view line = text.substr(0, end);
    Consume(std::min(line.size() + 1, text.size()), 1);
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    line = Trim(line);
    if (line.empty()) return Step::kSkipped;
    if (std::exchange(first_, false)) LG_RETURN_IF_ERROR(CheckFirstLine(line));

    record.names.clear();
    record.fields.clear();
    if (ReadFlatJson(line, record)) return Step::kRecord;
    if (const error_code error = Parse(line, record)) record.error = Describe(error, line);
    return Step::kRecord;
  }

  static absl::Status Describe(error_code error, std::string_view line) {
    if (error == simdjson::DEPTH_ERROR) {
      return LimitExceeded("the line is nested beyond the limit of {} levels", limits::kJsonDepth);
    }
    const char* cause = "valid JSON";
    if (error == simdjson::UTF8_ERROR) cause = "UTF-8";
    if (line[0] != '{') cause = "a JSON object";
    return InvalidArgument("the line is not {}: {}", cause, Excerpt(line));
  }

  error_code Parse(std::string_view line, Record& record) {
    record.names.clear();
    record.fields.clear();
    joined_names_.clear();
    padded_.assign(line).append(simdjson::SIMDJSON_PADDING, ' ');
    json::object object;
    SIMDJSON_TRY(parser_.iterate(padded_.data(), line.size(), padded_.size()).get(document_));
    SIMDJSON_TRY(document_.get_object().get(object));
    SIMDJSON_TRY(ReadObject(object, "", 1, &record));
    const bool at_end = document_.current_location().error() == simdjson::OUT_OF_BOUNDS;
    return at_end ? simdjson::SUCCESS : simdjson::TAPE_ERROR;
  }

  // Without a `record`, these only check the syntax.
  error_code ReadObject(json::object object, std::string_view outer, size_t depth, Record* record) {
    for (auto member : object) {
      std::string_view name;
      json::value value;
      SIMDJSON_TRY(member.unescaped_key().get(name));
      SIMDJSON_TRY(member.value().get(value));
      if (record != nullptr && depth > 1) {
        // No column has a longer name, and repeating a huge one for each member would be costly.
        name = joined_names_.emplace_back(outer.substr(0, limits::kNameBytes))
                   .append("_")
                   .append(name);
      }
      SIMDJSON_TRY(ReadValue(value, name, depth, record));
    }
    return simdjson::SUCCESS;
  }

  error_code ReadValue(json::value value, std::string_view name, size_t depth, Record* record) {
    if (depth > limits::kJsonDepth) return simdjson::DEPTH_ERROR;
    json::json_type type{};
    SIMDJSON_TRY(value.type().get(type));
    Field field{.kind = Field::Kind::kJsonOther};
    if (type == json::json_type::object) {
      json::object object;
      SIMDJSON_TRY(value.get_object().get(object));
      return ReadObject(object, name, depth + 1, record);
    }
    if (type == json::json_type::array) {
      SIMDJSON_TRY(ReadArray(value, depth + 1, field.text));
    } else if (type == json::json_type::string) {
      field.kind = Field::Kind::kJsonString;
      SIMDJSON_TRY(value.get_string().get(field.text));
    } else {
      field.text = Trim(value.raw_json_token());
      if (!IsScalar(field.text, type)) return simdjson::TAPE_ERROR;
      if (type == json::json_type::null) field = {};
    }
    if (record != nullptr) {
      record->names.push_back(name);
      record->fields.push_back(field);
    }
    return simdjson::SUCCESS;
  }

  error_code ReadArray(json::value value, size_t depth, std::string_view& text) {
    const char* const begin = value.raw_json_token().data();
    json::array array;
    SIMDJSON_TRY(value.get_array().get(array));
    for (auto element : array) {
      json::value item;
      SIMDJSON_TRY(element.get(item));
      SIMDJSON_TRY(ReadValue(item, "", depth, nullptr));
    }
    const char* end = nullptr;
    SIMDJSON_TRY(document_.current_location().get(end));
    text = Trim({begin, end});
    return simdjson::SUCCESS;
  }

  json::parser parser_;
  json::document document_;
  std::string padded_;  // The line, and room for simdjson to read past its end.
  std::deque<std::string> joined_names_;
  bool first_ = true;
};

}  // namespace

std::unique_ptr<RecordReader> MakeJsonReader() { return std::make_unique<JsonReader>(); }

}  // namespace livegrid::cli
