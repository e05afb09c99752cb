// Named settings, parsed the way a server's configuration file is.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/config/registry.hpp"

namespace walsim::sim {

using SettingValue = std::variant<bool, std::int64_t, std::string>;

// Text that parses back to the same value.
std::string setting_text(const SettingValue& value);

// What a setting accepts. `parse` takes any letter case, and throws InputError with the cause.
struct SettingType {
  std::function<std::string()> describe;
  std::function<SettingValue(std::string_view)> parse;
};

SettingType flag();  // on, off, true, false, yes, no, 1, 0
SettingType any_text();
SettingType number(std::int64_t least, std::int64_t most);

// A number of units, each `unit` bytes long, or a size such as 4MB.
SettingType size_in(std::int64_t unit, std::int64_t least, std::int64_t most);

// A number of units, each `unit` microseconds long, or a time such as 200ms.
SettingType time_in(std::int64_t unit, std::int64_t least, std::int64_t most);

// If "on" and "off" are among the choices, their other spellings count too.
SettingType one_of(std::vector<std::string> choices);

// The name of an entry in a registry.
template <class Entry>
SettingType registered() {
  return {[] { return join(Registry<Entry>::names(), ", "); },
          [](std::string_view text) { return std::string(Registry<Entry>::named(text).name); }};
}

// What a setting does to a model, which decides how a report treats it.
enum class Role : std::uint8_t {
  plain,
  patch,  // any value but the default changes the code, so a pass is vacuous unless that ran
  fault,  // any value but the default lets the environment misbehave
  simplification,  // it only makes a search smaller, so nobody asks whether it had an effect
};

// The declaration of a setting. Its name is in lower case.
struct Setting {
  std::string name;
  std::string default_text;
  SettingType type;
  std::string summary;
  Role role = Role::plain;
};

// Values for some settings, by name.
using Changes = std::vector<std::pair<std::string, std::string>>;

// Several groups may share a name; a model takes the settings of all of them.
struct SettingGroup {
  static constexpr std::string_view kind = "group of settings";
  std::string name;
  std::vector<Setting> settings;

  // If set, any other name is a setting too, whose text is kept for another program to judge.
  bool takes_any_name = false;
};

// A value for every setting in some groups, starting from the defaults.
class Settings {
 public:
  struct Entry {
    const Setting* setting;
    SettingValue value;
  };

  explicit Settings(const std::vector<std::string>& groups);

  // Throws InputError for an unknown name or a bad value.
  void set(std::string_view name, std::string_view text);

  [[nodiscard]] bool takes_any_name() const { return takes_any_name_; }
  [[nodiscard]] bool has(std::string_view name) const { return entries_.contains(name); }
  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] std::int64_t number(std::string_view name) const;
  [[nodiscard]] std::size_t count(std::string_view name) const;
  [[nodiscard]] const std::string& text(std::string_view name) const;
  [[nodiscard]] const std::map<std::string_view, Entry>& entries() const { return entries_; }

 private:
  std::map<std::string_view, Entry> entries_;
  bool takes_any_name_ = false;
  std::vector<std::shared_ptr<const Setting>> others_;
};

}  // namespace walsim::sim
