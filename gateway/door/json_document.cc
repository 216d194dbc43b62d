#include "gateway/door/json_document.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <utility>

#include "common/base/limits.h"

namespace livegrid::gateway {

namespace ondemand = simdjson::ondemand;

size_t Json::size() const {
  size_t count = 0;
  for (Iterator at = begin(); at != end(); ++at) ++count;
  return count;
}

const Json* Json::Find(std::string_view name) const {
  if (kind_ != Kind::kObject) return nullptr;
  for (const Json& member : *this) {
    if (member.name_ == name) return member.kind_ == Kind::kNull ? nullptr : &member;
  }
  return nullptr;
}

absl::Status Json::CheckMembers(std::string_view what,
                                std::initializer_list<std::string_view> names) const {
  if (kind_ != Kind::kObject) return InvalidArgument("{} must be a JSON object", what);
  uint64_t seen = 0;
  for (const Json& member : *this) {
    const auto* known = std::ranges::find(names, member.name_);
    if (known == names.end()) {
      return InvalidArgument("{} has no field \"{}\"; it takes {}", what, Excerpt(member.name_),
                             fmt::join(names, ", "));
    }
    const uint64_t bit = uint64_t{1} << (known - names.begin());
    if ((seen & bit) != 0) return InvalidArgument("{} has \"{}\" twice", what, member.name_);
    seen |= bit;
  }
  return absl::OkStatus();
}

// The methods return simdjson's errors, and so are false if all is well.
struct JsonDocument::Parser {
  simdjson::error_code ReadAll(std::vector<Json>& values) {
    text.reserve(text.size() + simdjson::SIMDJSON_PADDING);
    ondemand::document document;
    ondemand::value root;
    if (const auto error =
            parser.iterate(text.data(), text.size(), text.capacity()).get(document)) {
      return error;
    }
    if (const auto error = document.get_value().get(root)) return error;
    if (const auto error = Read(root, {}, 0, values)) return error;
    const bool ended = document.current_location().error() != simdjson::SUCCESS;
    return ended ? simdjson::SUCCESS : simdjson::TRAILING_CONTENT;
  }

  static simdjson::error_code Read(ondemand::value value, std::string_view name, size_t depth,
                                   std::vector<Json>& values) {
    if (depth > limits::kJsonDepth) return simdjson::DEPTH_ERROR;
    if (values.size() == limits::kJsonValues) return simdjson::CAPACITY;
    ondemand::json_type type{};
    if (const auto error = value.type().get(type)) return error;
    const size_t index = values.size();
    values.emplace_back().name_ = name;
    if (type != ondemand::json_type::array && type != ondemand::json_type::object) {
      return ReadScalar(value, type, values.back());
    }
    const bool is_array = type == ondemand::json_type::array;
    const auto error =
        is_array ? ReadElements(value, depth + 1, values) : ReadMembers(value, depth + 1, values);
    values[index].kind_ = is_array ? Json::Kind::kArray : Json::Kind::kObject;
    values[index].extent_ = static_cast<uint32_t>(values.size() - index);
    return error;
  }

  static simdjson::error_code ReadElements(ondemand::value array, size_t depth,
                                           std::vector<Json>& values) {
    ondemand::array elements;
    if (const auto error = array.get_array().get(elements)) return error;
    for (auto element : elements) {
      if (element.error() != simdjson::SUCCESS) return element.error();
      if (const auto error = Read(element.value_unsafe(), {}, depth, values)) return error;
    }
    return simdjson::SUCCESS;
  }

  static simdjson::error_code ReadMembers(ondemand::value object, size_t depth,
                                          std::vector<Json>& values) {
    ondemand::object members;
    if (const auto error = object.get_object().get(members)) return error;
    for (auto member : members) {
      std::string_view name;
      if (const auto error = member.unescaped_key().get(name)) return error;
      if (const auto error = Read(member.value_unsafe().value(), name, depth, values)) return error;
    }
    return simdjson::SUCCESS;
  }

  static simdjson::error_code ReadScalar(ondemand::value value, ondemand::json_type type,
                                         Json& out) {
    if (type == ondemand::json_type::string) {
      out.kind_ = Json::Kind::kString;
      return value.get_string().get(out.text_);
    }
    out.text_ = value.raw_json_token();
    out.text_ = out.text_.substr(0, out.text_.find_last_not_of(" \t\r\n") + 1);
    if (type == ondemand::json_type::number) {
      out.kind_ = Json::Kind::kNumber;
      return value.get_double().error();
    }
    if (out.text_ == "null") return simdjson::SUCCESS;
    out.kind_ = Json::Kind::kBool;
    return out.text_ == "true" || out.text_ == "false" ? simdjson::SUCCESS : simdjson::TAPE_ERROR;
  }

  std::string text;
  ondemand::parser parser;
};

JsonDocument::JsonDocument() : parser_(std::make_unique<Parser>()) {}
JsonDocument::~JsonDocument() = default;

// The text, its strings unescaped, and simdjson's index of it.
size_t JsonDocument::bytes() const {
  return (4 * parser_->text.size()) + (values_.size() * sizeof(Json));
}

absl::StatusOr<std::unique_ptr<JsonDocument>> JsonDocument::Parse(std::string text) {
  std::unique_ptr<JsonDocument> document(new JsonDocument());
  document->parser_->text = std::move(text);
  const simdjson::error_code error = document->parser_->ReadAll(document->values_);
  if (error == simdjson::SUCCESS) return document;
  if (error == simdjson::CAPACITY) {
    return LimitExceeded("the JSON is over the limit of {} values", limits::kJsonValues);
  }
  if (error == simdjson::DEPTH_ERROR) {
    return LimitExceeded("the JSON is nested deeper than the limit of {}", limits::kJsonDepth);
  }
  return InvalidArgument("\"{}\" is not a JSON array or object: {}",
                         Excerpt(document->parser_->text), simdjson::error_message(error));
}

}  // namespace livegrid::gateway
