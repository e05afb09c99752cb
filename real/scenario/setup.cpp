#include "real/scenario/setup.hpp"

#include <fmt/core.h>

#include <bit>

#include "model/systems/guc/guc.hpp"
#include "real/scenario/counts.hpp"

namespace walsim::real {
namespace {

using sim::InputError;

const std::vector<std::string> kProperties = {"no-stale-fd",
                                              "no-unexpected-pageaddr",
                                              "read-returns-written-bytes",
                                              "retained-wal-is-readable",
                                              "no-fd-leak",
                                              "sent-is-flushed",
                                              "no-lost-wakeup",
                                              "no-deadlock",
                                              "no-panic",
                                              "ack-implies-durable",
                                              "standby-is-prefix-of-primary",
                                              "standby-catches-up",
                                              "slot-retains-wal",
                                              "shutdown-terminates",
                                              "shutdown-delivers"};

// They say where the server is, or how its log reads, or are not settings at all.
constexpr std::array<std::string_view, 16> kReserved = {"listen_addresses",
                                                        "port",
                                                        "unix_socket_directories",
                                                        "data_directory",
                                                        "config_file",
                                                        "hba_file",
                                                        "include",
                                                        "include_dir",
                                                        "include_if_exists",
                                                        "logging_collector",
                                                        "log_destination",
                                                        "lc_messages",
                                                        "log_line_prefix",
                                                        "cluster_name",
                                                        "primary_conninfo",
                                                        "primary_slot_name"};

// What the names begin with of WAL settings that hold commands, name other servers, or must fit
// the clients that a run has.
constexpr std::array<std::string_view, 13> kAboutTheSite = {"archive_",
                                                            "restore_command",
                                                            "recovery_end_command",
                                                            "recovery_target",
                                                            "primary_",
                                                            "promote_trigger_file",
                                                            "synchronous_standby_names",
                                                            "synchronized_standby_slots",
                                                            "sync_replication_slots",
                                                            "max_wal_senders",
                                                            "max_replication_slots",
                                                            "max_logical_replication_workers",
                                                            "log_"};

void check_names(std::string_view kind, const std::vector<std::string>& names,
                 const std::vector<std::string>& possible) {
  for (const std::string& name : names) {
    if (std::ranges::count(possible, name) > 0) continue;
    throw InputError(fmt::format("the {} {} does not apply to a real server, which has {}", kind,
                                 name, sim::join(possible, ", ")));
  }
}

std::map<std::string, std::string> server_settings_in(const sim::Settings& settings) {
  const sim::Settings own({"real clients"});
  const sim::Settings listed({"real server"});
  std::map<std::string, std::string> found;
  for (const auto& [name, entry] : settings.entries()) {
    if (own.has(name) || (listed.has(name) && settings.text(name).empty())) continue;
    if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") !=
                            std::string_view::npos) {
      throw InputError(fmt::format("\"{:.80}\" is not the name of a setting", name));
    }
    if (std::ranges::count(kReserved, name) > 0) {
      throw InputError(fmt::format("{} cannot be set, as walsim needs its own value", name));
    }
    found.emplace(name, settings.text(name));
  }
  return found;
}

bool has_chore(const Setup& setup, sim::FunctionRef<bool(const Chore&)> fits) {
  return std::ranges::any_of(setup.inserters,
                             [&](const Chores& list) { return std::ranges::any_of(list, fits); });
}

void check_nodes(const Setup& setup) {
  for (const Chores& list : setup.inserters) {
    for (const Chore& chore : list) {
      if (chore.node.value_or(0) <= setup.standbys) continue;
      throw InputError(fmt::format("{} needs standbys={} or more", chore.text(), *chore.node));
    }
  }
  if (setup.has_synchronous_standby && setup.server_settings.contains("synchronous_standby_names"))
    throw InputError(
        "synchronous_standby=on sets synchronous_standby_names; give only one of them");
  if (setup.standbys == 0 && (setup.has_synchronous_standby || setup.standby_walsenders > 0)) {
    throw InputError(fmt::format("{} needs standbys=1 or more", setup.has_synchronous_standby
                                                                    ? "synchronous_standby"
                                                                    : "standby_walsenders"));
  }
}

}  // namespace

bool can_come_from_conf(std::string_view name) {
  return model::is_postgres_setting(name) &&
         std::ranges::none_of(kAboutTheSite,
                              [&](std::string_view start) { return name.starts_with(start); });
}

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view word : sim::split(text, " \t\r\n,;")) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

std::vector<std::string> events_of(const sim::Experiment& experiment) {
  const bool only_streams =
      experiment.settings.text("features").empty() && !Setup(experiment).needs_keepers();
  return {kCountNames.begin(),
          kCountNames.begin() + (only_streams ? kStreamEventCounts : kEventCounts)};
}

bool Setup::is_disturbed() const {
  return has_chore(*this, [](const Chore& chore) { return chore.disturbs(); });
}

bool Setup::needs_keepers() const {
  return standbys > 0 || has_chore(*this, [](const Chore& chore) {
           return chore.disturbs() || chore.node || chore.kind == Chore::Kind::slot;
         });
}

Setup::Setup(const sim::Experiment& experiment)
    : properties(experiment.properties),
      known(experiment.settings.text("known")),
      inserters(model::deal(model::parse_workload<Chore>(experiment.settings.text("workload")),
                            experiment.settings.count("inserters"))),
      readers(experiment.settings.count("readers")),
      replies(experiment.settings.flag("replies")),
      breakpoints(words_of(experiment.settings.text("breakpoints"))),
      standbys(experiment.settings.count("standbys")),
      standby_walsenders(experiment.settings.count("standby_walsenders")),
      cascade(experiment.settings.flag("cascade")),
      has_synchronous_standby(experiment.settings.flag("synchronous_standby")),
      standby_slots(experiment.settings.flag("standby_slot")),
      archive(experiment.settings.text("archive") == "off"  ? Archive::off
              : experiment.settings.text("archive") == "on" ? Archive::on
                                                            : Archive::restore),
      recycled_segments(experiment.settings.count("recycled_segments")),
      filesystem(experiment.settings.text("filesystem")),
      sector_size(experiment.settings.count("sector_size")),
      fault_seed(experiment.settings.count("fault_seed")),
      setup_sql(experiment.settings.text("setup_sql")),
      sql(experiment.settings.text("sql")),
      pgbench(experiment.settings.text("pgbench")),
      pgbench_clients(experiment.settings.count("pgbench_clients")),
      pgbench_transactions(experiment.settings.count("pgbench_transactions")),
      geometry{experiment.settings.count("wal_segment_size")},
      server_settings(server_settings_in(experiment.settings)) {
  check_names(sim::Property::kind, properties, kProperties);
  check_names(sim::Goal::kind, experiment.goals,
              {kCountNames.begin(), kCountNames.begin() + kEventCounts});
  if (!std::has_single_bit(geometry.wal_segment_size))
    throw InputError("wal_segment_size must be a power of two");
  if (!std::has_single_bit(sector_size)) throw InputError("sector_size must be a power of two");
  check_nodes(*this);
  const std::string& sender = experiment.settings.text("sender");
  for (model::Size i = 0; i < experiment.settings.count("walsenders"); ++i) {
    const bool is_logical = sender == "logical" || (sender == "mixed" && i % 2 == 0);
    walsenders.push_back(is_logical ? Sender::logical : Sender::physical);
  }
}

}  // namespace walsim::real
