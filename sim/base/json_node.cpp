#include "sim/base/json_node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <istream>
#include <nlohmann/json.hpp>

#include "sim/base/errors.hpp"
#include "sim/base/limits.hpp"
#include "sim/base/text.hpp"

namespace walsim::sim {
namespace {

using nlohmann::json;

// Drops the library's own prefix, up to and including `marker`.
std::string_view cause_after(const json::exception& error, std::string_view marker) {
  const std::string_view message = error.what();
  const std::size_t found = message.find(marker);
  return found == std::string_view::npos ? message : message.substr(found + marker.size());
}

std::size_t newlines(std::string_view text) {
  return static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n'));
}

std::shared_ptr<const json> parsed(std::string_view text, const std::string& title,
                                   const json::parser_callback_t& keeps) {
  try {
    return std::make_shared<json>(json::parse(text, keeps));
  } catch (const json::exception& error) {
    throw InputError(
        fmt::format("{} is not JSON, or was cut short: {:.200}", title, cause_after(error, "] ")));
  }
}

// Text for a stream to read a part at a time, so that a limit can end a long value.
class WatchedText : public std::streambuf {
 public:
  explicit WatchedText(std::string_view text) : text_(text) {}

  [[nodiscard]] std::size_t position() const {
    return given_ - static_cast<std::size_t>(egptr() - gptr());
  }

 private:
  int_type underflow() override {
    check_limits();
    const std::size_t count = text_.copy(part_.data(), part_.size(), given_);
    given_ += count;
    setg(part_.data(), part_.data(), part_.data() + count);
    return count == 0 ? traits_type::eof() : traits_type::to_int_type(part_[0]);
  }

  std::string_view text_;
  std::size_t given_ = 0;
  std::array<char, 16384> part_{};
};

}  // namespace

JsonNode JsonNode::parse(std::string_view text, std::string title) {
  const Value root = parsed(text, title, nullptr);
  return {root, std::move(title), true};
}

JsonNode JsonNode::parse(std::string_view text, std::string title, std::string_view key,
                         FunctionRef<void(const JsonNode&)> take) {
  using Event = json::parse_event_t;
  bool is_at_key = false;
  bool is_in_array = false;
  std::size_t taken = 0;
  const auto keeps = [&](int depth, Event event, json& value) {
    if (depth <= 2 || event == Event::object_end) check_limits();
    if (depth == 1 && event == Event::key) is_at_key = value.get_ref<const std::string&>() == key;
    if (depth == 1) is_in_array = is_at_key && event == Event::array_start;
    if (depth != 2 || !is_in_array || event == Event::object_start || event == Event::array_start) {
      return true;
    }
    take({Value(Value(), &value), fmt::format("{}[{}]", key, taken++), false});
    return false;
  };
  const Value root = parsed(text, title, keeps);
  return {root, std::move(title), true};
}

std::vector<JsonNode::Document> JsonNode::parse_sequence(std::string_view text,
                                                         std::string_view path,
                                                         const std::string& title) {
  std::vector<Document> documents;
  WatchedText source(text);
  std::istream stream(&source);
  stream.exceptions(std::ios::badbit);
  std::size_t line = 1;
  std::size_t counted = 0;
  while (!(stream >> std::ws).eof()) {
    const std::size_t start = source.position();
    line += newlines(text.substr(counted, start - counted));
    counted = start;
    const auto value = std::make_shared<json>();
    try {
      stream >> *value;
    } catch (const json::exception& error) {
      throw InputError(fmt::format("{}:{}: {} is not JSON, or was cut short: {:.200}", path, line,
                                   title, cause_after(error, ": ")));
    }
    documents.push_back({line, {value, title, true}});
  }
  return documents;
}

void JsonNode::refuse(std::string_view cause) const {
  throw InputError(fmt::format("{} {}", place_, cause));
}

std::string JsonNode::dump() const { return value_->dump(); }
bool JsonNode::is_object() const { return value_->is_object(); }
bool JsonNode::is_array() const { return value_->is_array(); }
bool JsonNode::is_flag() const { return value_->is_boolean(); }
bool JsonNode::is_whole_number() const { return value_->is_number_integer(); }

JsonNode JsonNode::member(const json& value, std::string_view key) const {
  return {Value(value_, &value), fmt::format("{}{:.80}", is_root_ ? "" : place_ + ".", key), false};
}

bool JsonNode::has(std::string_view key) const {
  if (!is_object()) refuse("must be an object");
  const auto found = value_->find(key);
  return found != value_->end() && !found->is_null();
}

JsonNode JsonNode::operator[](std::string_view key) const {
  if (!has(key)) refuse(fmt::format("has no \"{}\"", key));
  return member(*value_->find(key), key);
}

std::vector<std::pair<std::string, JsonNode>> JsonNode::members() const {
  if (!is_object()) refuse("must be an object");
  std::vector<std::pair<std::string, JsonNode>> all;
  for (auto each = value_->begin(); each != value_->end(); ++each) {
    all.emplace_back(each.key(), member(each.value(), each.key()));
  }
  return all;
}

void JsonNode::allow_only(const std::vector<std::string>& keys) const {
  for (const auto& [key, node] : members()) {
    if (std::find(keys.begin(), keys.end(), key) == keys.end()) {
      refuse("has an " + unknown_name("key", key, keys));
    }
  }
}

std::vector<JsonNode> JsonNode::elements() const {
  if (!is_array()) refuse("must be an array");
  std::vector<JsonNode> all;
  for (const json& element : *value_) {
    all.push_back({Value(value_, &element), fmt::format("{}[{}]", place_, all.size()), false});
  }
  return all;
}

bool JsonNode::flag() const {
  if (!is_flag()) refuse("must be true or false");
  return value_->get<bool>();
}

std::int64_t JsonNode::number(std::int64_t least, std::int64_t most) const {
  if (!is_whole_number()) refuse("must be a whole number");
  const auto number = value_->get<std::int64_t>();
  const bool wrapped = value_->is_number_unsigned() && number < 0;
  if (wrapped || number < least || number > most) {
    refuse(fmt::format("must be from {} to {}", least, most));
  }
  return number;
}

std::string JsonNode::text() const {
  if (!value_->is_string()) refuse("must be a string");
  return value_->get<std::string>();
}

std::string JsonNode::scalar_text() const {
  return value_->is_number() || is_flag() ? dump() : text();
}

}  // namespace walsim::sim
