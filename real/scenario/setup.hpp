// The settings of the model "postgres", as a run uses them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "real/scenario/chore.hpp"
#include "real/scenario/focus.hpp"
#include "sim/config/experiment.hpp"

namespace walsim::real {

inline constexpr std::string_view kRealModel = "postgres";

// Those whose values are scripts.
inline constexpr std::array<std::string_view, 3> kScriptSettings = {"setup_sql", "sql", "pgbench"};

inline constexpr int kFirstMajorToDecodeOnStandby = 16;

enum class Archive : std::uint8_t { off, on, restore };

// What the setting `features` can have the generator draw.
inline constexpr std::array<std::string_view, 7> kFeatures = {
    "crashes", "disk-faults", "stops", "slots", "standbys", "failover", "archive"};

// Most members are the settings of the same names, which settings.cpp describes.
struct Setup {
  // Throws InputError if the settings do not fit together.
  explicit Setup(const sim::Experiment& experiment);

  [[nodiscard]] bool checks(std::string_view property) const {
    return std::ranges::count(properties, property) > 0;
  }

  // Whether the workload has a fault, a stop or a trap.
  [[nodiscard]] bool is_disturbed() const;

  // Whether there is more to look after than one server that stays up.
  [[nodiscard]] bool needs_keepers() const;

  std::vector<std::string> properties;
  std::string known;  // count, fail, or the one bug that is to fail

  std::vector<Chores> inserters;
  std::vector<Sender> walsenders;
  model::Size readers;
  bool replies;
  std::vector<std::string> breakpoints;

  model::Size standbys;
  model::Size standby_walsenders;
  bool cascade;
  bool has_synchronous_standby;
  bool standby_slots;
  Archive archive;

  model::Size recycled_segments;
  std::string filesystem;
  model::Size sector_size;
  std::uint64_t fault_seed;

  std::string setup_sql;
  std::string sql;
  std::string pgbench;
  model::Size pgbench_clients;
  model::Size pgbench_transactions;

  model::Geometry geometry;
  std::map<std::string, std::string> server_settings;
};

// Whether a setting in someone's postgresql.conf is about WAL, and not about their site.
bool can_come_from_conf(std::string_view name);

std::vector<std::string> words_of(std::string_view text);

// The names of the first counts: the events that runs of this experiment are about.
std::vector<std::string> events_of(const sim::Experiment& experiment);

// What a generator may ask of the build, on any thread.
class ServerPlatform : public sim::Platform {
 public:
  [[nodiscard]] virtual std::vector<std::string> draw_breakpoints(std::size_t count,
                                                                  std::uint64_t seed) const = 0;

  // Places at the changed lines, and those near them that touch shared memory.
  [[nodiscard]] virtual std::vector<std::string> draw_changed_places(std::size_t count,
                                                                     std::uint64_t seed) const = 0;

  // Does now what the first run would otherwise spend its time on.
  virtual void prepare(const sim::Experiment& experiment) const = 0;

  int major = 0;
  Focus focus;  // a tally has a count for each of its lines, after the usual ones
};

}  // namespace walsim::real
