// Reading JSON, with errors that say where. Only json_node.cpp has to compile the JSON library.
#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/base/function_ref.hpp"

namespace walsim::sim {

// A value that knows its place in its document, such as ops[3].bytes. Whatever does not find what
// it asks for throws an InputError that names that place.
class JsonNode {
 public:
  struct Document;

  // One value. Messages call the whole of it `title`, such as "the trace".
  static JsonNode parse(std::string_view text, std::string title);

  // The same for an object with one long array, at `key`. Its elements go to `take` as they are
  // read, and are not kept.
  static JsonNode parse(std::string_view text, std::string title, std::string_view key,
                        FunctionRef<void(const JsonNode&)> take);

  // Values one after another, as in JSON Lines. A syntax error's message begins with "PATH:LINE: ".
  static std::vector<Document> parse_sequence(std::string_view text, std::string_view path,
                                              const std::string& title);

  [[noreturn]] void refuse(std::string_view cause) const;

  [[nodiscard]] const std::string& place() const { return place_; }
  [[nodiscard]] std::string dump() const;
  [[nodiscard]] bool is_object() const;
  [[nodiscard]] bool is_array() const;

  // A member that is null counts as absent.
  [[nodiscard]] bool has(std::string_view key) const;
  JsonNode operator[](std::string_view key) const;
  [[nodiscard]] std::vector<std::pair<std::string, JsonNode>> members() const;
  void allow_only(const std::vector<std::string>& keys) const;

  [[nodiscard]] std::vector<JsonNode> elements() const;

  // Reads each element of the array at `key`, which may be absent.
  template <class Read>
  auto list(std::string_view key, const Read& read) const {
    std::vector<decltype(read(*this))> items;
    if (!has(key)) return items;
    for (const JsonNode& element : (*this)[key].elements()) items.push_back(read(element));
    return items;
  }

  [[nodiscard]] bool is_flag() const;
  [[nodiscard]] bool is_whole_number() const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] std::int64_t number(std::int64_t least, std::int64_t most) const;
  [[nodiscard]] std::string text() const;

  // A string, or how a number or a boolean is written.
  [[nodiscard]] std::string scalar_text() const;

 private:
  using Value = std::shared_ptr<const nlohmann::json>;

  JsonNode(Value value, std::string place, bool is_root)
      : value_(std::move(value)), place_(std::move(place)), is_root_(is_root) {}
  [[nodiscard]] JsonNode member(const nlohmann::json& value, std::string_view key) const;

  Value value_;
  std::string place_;
  bool is_root_;
};

// One value of a sequence, and the line on which it begins, counted from 1.
struct JsonNode::Document {
  std::size_t line;
  JsonNode root;
};

}  // namespace walsim::sim
