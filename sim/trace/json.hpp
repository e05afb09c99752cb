// Writing JSON in a chosen order, without a JSON library's header and its compile time.
#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace walsim::sim {

// Valid JSON text, on one line.
struct Json {
  std::string text;
};

inline Json to_json(Json value) { return value; }
Json to_json(std::string_view text);  // bytes that are not UTF-8 become U+FFFD
Json to_json(double number);

template <std::integral Number>
Json to_json(Number number) {
  if constexpr (std::same_as<Number, bool>) {
    return {number ? "true" : "false"};
  } else {
    return {std::to_string(number)};
  }
}

template <class... Types>
Json to_json(const std::variant<Types...>& value) {
  return std::visit([](const auto& held) { return to_json(held); }, value);
}

template <class T>
Json to_json(const std::optional<T>& value) {
  return value ? to_json(*value) : Json{"null"};
}

template <class T>
Json to_json(const std::vector<T>& values) {
  std::string text;
  for (const T& value : values) (text += text.empty() ? "" : ", ") += to_json(value).text;
  return {"[" + text + "]"};
}

// Members come out in the order of add(), which does not check for a repeated key.
class JsonObject {
 public:
  template <class T>
  JsonObject& add(std::string_view key, const T& value) {
    return add_member(key, to_json(value));
  }

  friend Json to_json(const JsonObject& object) { return {"{" + object.members_ + "}"}; }

 private:
  JsonObject& add_member(std::string_view key, const Json& value);

  std::string members_;
};

}  // namespace walsim::sim
