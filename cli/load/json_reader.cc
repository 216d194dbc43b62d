#include "cli/load/json_reader.h"

#include <absl/strings/ascii.h>
#include <simdjson.h>

#include <algorithm>
#include <deque>

#include "cli/load/file_format.h"
#include "cli/load/flat_json.h"
#include "cli/load/json_extent.h"
#include "cli/load/typed_text.h"
#include "cli/process/input.h"
#include "common/data/number_text.h"

namespace livegrid::cli {
namespace {

namespace json = simdjson::ondemand;
using simdjson::error_code;

constexpr size_t kNowhere = std::string_view::npos;

// simdjson checks a token only when it converts it, and converting a number would lose digits.
bool IsScalar(std::string_view token, json::json_type type) {
  if (type == json::json_type::number) return ScanNumber(token).has_value();
  return token == "true" || token == "false" || token == "null";
}

// Whether a first line leaves its object open, as a pretty-printer does.
bool OpensObject(std::string_view line) {
  return line.starts_with('{') && !line.ends_with("},") &&
         std::string_view("{[,").find(line.back()) != kNowhere;
}

class JsonReader final : public RecordReader {
 public:
  using RecordReader::RecordReader;

 private:
  enum class Layout : uint8_t {
    kUnknown,
    kLines,    // A damaged line takes no other with it.
    kObjects,  // Each spans any number of lines; or what follows an array.
    kArray,
  };

  absl::StatusOr<Step> Read(std::string_view text, Record& record) override {
    if (layout_ == Layout::kLines) return ReadLine(text, record);
    return layout_ == Layout::kUnknown ? FindLayout(text) : ReadSpanning(text, record);
  }

  absl::Status CanSkipLine() const override {
    if (layout_ == Layout::kLines || layout_ == Layout::kUnknown) return absl::OkStatus();
    return LimitExceeded("the object is over the limit of {} bytes", limits::kLoadLineBytes);
  }

  absl::Status CheckEnd() const override {
    if (layout_ != Layout::kArray) return absl::OkStatus();
    return InvalidArgument("the array is cut short: it has no closing ]");
  }

  [[gnu::noinline]] Step FindLayout(std::string_view text) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = Trim(text.substr(0, end));
    if (line.starts_with('[')) {
      layout_ = Layout::kObjects;
      return Step::kSkipped;
    }
    const size_t after = text.find_first_not_of('\r', end);
    const bool is_line_feed = after != kNowhere && text[after] == '\n';
    if (after == kNowhere && !ended()) return Step::kNeedMore;
    if (line.empty() || IsRemark(line)) {
      Consume(is_line_feed ? after + 1 : std::min(end + 1, text.size()), 1);
    } else {
      layout_ = OpensObject(line) ? Layout::kObjects : Layout::kLines;
      set_line_end(is_line_feed ? '\n' : '\r');
    }
    return Step::kSkipped;
  }

  [[gnu::flatten]] Step ReadLine(std::string_view text, Record& record) {
    const size_t end = text.find(line_end());
    if (end == kNowhere && !ended()) return Step::kNeedMore;
    std::string_view line = text.substr(0, end);
    Consume(std::min(line.size() + 1, text.size()), 1);
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    line = Trim(line);
    if (line.empty() || (line[0] != '{' && IsRemark(line))) return Step::kSkipped;
    return ReadRecord(line, record);
  }

  [[gnu::noinline]] Step ReadSpanning(std::string_view text, Record& record) {
    const bool in_array = layout_ == Layout::kArray;
    if (text[0] == (in_array ? ']' : '[')) {
      layout_ = in_array ? Layout::kObjects : Layout::kArray;
      return Pass(text.substr(0, 1));
    }
    const size_t gap = std::min(text.find_first_not_of(" \t\r\n,"), text.size());
    if (gap > 0) return Pass(text.substr(0, gap));

    const std::optional<size_t> size = JsonValueSize(text);
    if (!size && !ended()) return Step::kNeedMore;
    const std::string_view value = text.substr(0, size.value_or(kNowhere));
    Pass(value);
    if (IsRemark(value)) return Step::kSkipped;
    record.element = in_array ? ++elements_ : 0;
    return ReadRecord(Trim(value), record);
  }

  Step Pass(std::string_view text) {
    Consume(text.size(), std::ranges::count(text, '\n'));
    return Step::kSkipped;
  }

  [[gnu::always_inline]] Step ReadRecord(std::string_view text, Record& record) {
    record.names.clear();
    record.fields.clear();
    if (!ReadFlatJson(text, record)) ReadInFull(text, record);
    Rename(record);
    return Step::kRecord;
  }

  [[gnu::noinline]] void ReadInFull(std::string_view text, Record& record) {
    if (const error_code error = Parse(text, record)) record.error = Describe(error, text);
  }

  absl::Status Describe(error_code error, std::string_view text) const {
    const char* const what = layout_ == Layout::kLines ? "line" : "value";
    if (error == simdjson::DEPTH_ERROR) {
      return LimitExceeded("the {} is nested beyond the limit of {} levels", what,
                           limits::kJsonDepth);
    }
    const char* cause = "valid JSON";
    if (error == simdjson::UTF8_ERROR) cause = "UTF-8 (--encoding names another encoding)";
    if (!text.starts_with('{')) cause = "a JSON object";
    std::string shown(text.substr(0, 16 * limits::kQuotedCharacters));
    absl::RemoveExtraAsciiWhitespace(&shown);
    std::ranges::replace(shown, '\n', ' ');
    return InvalidArgument("the {} is not {}: {}", what, cause, Excerpt(shown));
  }

  error_code Parse(std::string_view line, Record& record) {
    record.names.clear();
    record.fields.clear();
    made_.clear();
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
        name = made_.emplace_back(outer.substr(0, limits::kNameBytes)).append("_").append(name);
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
      if (record != nullptr) SIMDJSON_TRY(Minify(field.text));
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
    text = {begin, end};
    return simdjson::SUCCESS;
  }

  // So that a value does not depend on how its file was laid out.
  error_code Minify(std::string_view& text) {
    std::string& compact = made_.emplace_back(text.size() + simdjson::SIMDJSON_PADDING, ' ');
    size_t size = 0;
    SIMDJSON_TRY(simdjson::minify(text.data(), text.size(), compact.data(), size));
    text = {compact.data(), size};
    return simdjson::SUCCESS;
  }

  json::parser parser_;
  json::document document_;
  std::string padded_;            // The line, and room for simdjson to read past its end.
  std::deque<std::string> made_;  // Names and arrays of the current record.
  Layout layout_ = Layout::kUnknown;
  uint64_t elements_ = 0;
};

}  // namespace

std::unique_ptr<RecordReader> MakeJsonReader(const ReadOptions& options) {
  return std::make_unique<JsonReader>(options);
}

}  // namespace livegrid::cli
