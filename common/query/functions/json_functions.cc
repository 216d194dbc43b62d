#include <simdjson.h>

#include <charconv>

#include "common/data/number_text.h"
#include "common/query/functions/call.h"
#include "common/query/functions/function.h"

namespace livegrid {
namespace {

namespace json = simdjson::ondemand;

constexpr Fault kMalformed{"json_value() of text that is not JSON"};

// A member's name, or an index.
using Step = std::variant<std::string_view, size_t>;

// Reads $, and then any of .name, ."any name" and [0].
bool ParsePath(std::string_view path, std::vector<Step>& steps) {
  steps.clear();
  if (!path.starts_with('$')) return false;
  for (path.remove_prefix(1); !path.empty();) {
    size_t end = 0;
    if (path.starts_with(".\"")) {
      end = path.find('"', 2);
      if (end == std::string_view::npos) return false;
      steps.emplace_back(path.substr(2, end++ - 2));
    } else if (path.starts_with('.')) {
      end = std::min(path.find_first_of(".[", 1), path.size());
      const std::string_view name = path.substr(1, end - 1);
      // Elsewhere these make wildcards, filters and methods, which would find nothing in silence.
      if (name.empty() || name.find_first_of("*?() '\"]") != std::string_view::npos) return false;
      steps.emplace_back(name);
    } else {
      size_t index = 0;
      const auto [after, error] = std::from_chars(path.begin() + 1, path.end(), index);
      if (path[0] != '[' || error != std::errc() || after == path.end() || *after != ']') {
        return false;
      }
      end = after + 1 - path.begin();
      steps.emplace_back(index);
    }
    path.remove_prefix(end);
  }
  return true;
}

absl::Status CheckPath(const Value& path) {
  std::vector<Step> steps;
  if (ParsePath(std::get<std::string>(path), steps)) return absl::OkStatus();
  return InvalidArgument("'{}' is not a JSON path such as '$.legs[0].price'",
                         Excerpt(std::get<std::string>(path)));
}

// Names are compared once their escapes are read.
simdjson::error_code Descend(json::value& value, const Step& step) {
  if (const auto* index = std::get_if<size_t>(&step)) {
    return value.get_array().at(*index).get(value);
  }
  json::object object;
  if (const auto error = value.get_object().get(object)) return error;
  for (auto member : object) {
    std::string_view name;
    if (const auto error = member.unescaped_key().get(name)) return error;
    if (name == std::get<std::string_view>(step)) return member.value().get(value);
  }
  return simdjson::NO_SUCH_FIELD;
}

// A number keeps its digits as they were written.
Outcome<std::string_view> TextOf(json::value& value) {
  std::string_view text = value.raw_json_token();
  if (text.starts_with('{') || text.starts_with('[')) return Null();
  if (text.starts_with('"')) {
    if (value.get_string().get(text) != simdjson::SUCCESS) return kMalformed;
    return text;
  }
  text = text.substr(0, text.find_first_of(" \t\r\n"));
  if (text == "null") return Null();
  if (text != "true" && text != "false" && !ScanNumber(text)) return kMalformed;
  return text;
}

// Reads a document only as far as the value, so what is malformed elsewhere may go unnoticed.
class Reader {
 public:
  // The text is valid until the next call.
  Outcome<std::string_view> Read(std::string_view text, std::string_view path) {
    if (!ParsePath(path, steps_)) return Fault{"json_value() of a path that is not valid"};
    if (steps_.size() >= simdjson::DEFAULT_MAX_DEPTH - 2) return Null();
    // In an array, a document that is one scalar is a value like any other.
    padded_.assign("[").append(text).append("]");
    const size_t size = padded_.size();
    padded_.resize(size + simdjson::SIMDJSON_PADDING);
    json::document document;
    json::value value;
    if (parser_.iterate(padded_.data(), size, padded_.size()).get(document) != simdjson::SUCCESS ||
        document.at(0).get(value) != simdjson::SUCCESS || !LooksLikeJson(value)) {
      return kMalformed;
    }
    for (const Step& step : steps_) {
      const simdjson::error_code error = Descend(value, step);
      if (error == simdjson::NO_SUCH_FIELD || error == simdjson::INDEX_OUT_OF_BOUNDS ||
          error == simdjson::INCORRECT_TYPE) {
        return Null();
      }
      if (error != simdjson::SUCCESS) return kMalformed;
    }
    return TextOf(value);
  }

 private:
  static bool LooksLikeJson(json::value& root) {
    return root.raw_json_token().starts_with('"') || !std::holds_alternative<Fault>(TextOf(root));
  }

  json::parser parser_;
  std::string padded_;
  std::vector<Step> steps_;
};

void JsonValue(Call& call) {
  Reader reader;
  call.Strict().ForEach([&](uint32_t lane) {
    call.Put(lane,
             reader.Read(call.Get<std::string_view>(0, lane), call.Get<std::string_view>(1, lane)));
  });
}

}  // namespace

std::vector<Function> JsonFunctions() {
  return {{.name = "json_value",
           .run = JsonValue,
           .parameters = {TypeKind::kString, TypeKind::kString},
           .result = TypeKind::kString,
           .check = CheckPath}};
}

}  // namespace livegrid
