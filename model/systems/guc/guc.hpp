// PostgreSQL's own names, units and spellings for settings, and what the model makes of them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sim/config/settings.hpp"

namespace walsim::model {

// PostgreSQL's settings as they were typed. They are kept because what one of them means, such as
// wal_buffers = -1, may depend on another that comes later.
using GivenSettings = std::map<std::string, std::string>;

// What has become of all the settings given so far.
struct SettingsTaken {
  std::set<std::string> chosen;      // the model's settings that were set
  std::set<std::string> ignored;     // PostgreSQL's that the model has no use for
  std::vector<std::string> caveats;  // a sentence for each value that the model cannot express
};

// Sets one setting, by the model's name or by PostgreSQL's. Throws InputError for an unknown name
// or a bad value, and then changes nothing.
SettingsTaken SetConfigOption(sim::Settings& settings, GivenSettings& given, std::string_view name,
                              std::string_view text);

bool is_postgres_setting(std::string_view name);

// A value from postgresql.conf, where it means something else than in a scenario: 010 is octal, and
// a ring has at least four pages.
std::string as_a_server_reads(std::string_view name, const std::string& text);

}  // namespace walsim::model
