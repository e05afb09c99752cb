#include "sim/trace/json.hpp"

#include <nlohmann/json.hpp>

namespace walsim::sim {

Json to_json(std::string_view text) {
  return {nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
}

Json to_json(double number) { return {nlohmann::json(number).dump()}; }

JsonObject& JsonObject::add_member(std::string_view key, const Json& value) {
  if (!members_.empty()) members_ += ", ";
  members_ += to_json(key).text + ": " + value.text;
  return *this;
}

}  // namespace walsim::sim
