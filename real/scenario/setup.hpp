// The settings of the model "postgres", as a run uses them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "real/scenario/chore.hpp"
#include "sim/config/experiment.hpp"

namespace walsim::real {

inline constexpr std::string_view kRealModel = "postgres";

// Those whose values are scripts.
inline constexpr std::array<std::string_view, 3> kScriptSettings = {"setup_sql", "sql", "pgbench"};

enum class Sender : std::uint8_t { physical, logical };

struct Setup {
  // Throws InputError if the settings do not fit together.
  explicit Setup(const sim::Experiment& experiment);

  [[nodiscard]] bool checks(std::string_view property) const {
    return std::ranges::count(properties, property) > 0;
  }

  std::vector<std::string> properties;
  std::string known;  // count, fail, or the one bug that is to fail

  std::vector<Chores> inserters;
  std::vector<Sender> walsenders;
  model::Size readers;
  bool replies;
  std::vector<std::string> breakpoints;

  std::string setup_sql;
  std::string sql;
  std::string pgbench;
  model::Size pgbench_clients;
  model::Size pgbench_transactions;

  model::Geometry geometry;
  std::map<std::string, std::string> server_settings;
};

// What a generator may ask of the build.
class ServerPlatform : public sim::Platform {
 public:
  [[nodiscard]] virtual std::vector<std::string> draw_breakpoints(std::size_t count,
                                                                  std::uint64_t seed) const = 0;
};

}  // namespace walsim::real
