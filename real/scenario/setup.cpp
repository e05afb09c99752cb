#include "real/scenario/setup.hpp"

#include <fmt/core.h>

#include <bit>
#include <regex>

#include "real/scenario/counts.hpp"

namespace walsim::real {
namespace {

using sim::InputError;

constexpr std::int64_t kMegabyte = 1024 * 1024;

const std::vector<std::string> kProperties = {"no-stale-fd",
                                              "no-unexpected-pageaddr",
                                              "read-returns-written-bytes",
                                              "retained-wal-is-readable",
                                              "no-fd-leak",
                                              "sent-is-flushed",
                                              "no-lost-wakeup",
                                              "no-deadlock",
                                              "no-panic"};

// They say where the server is, or how its log reads, or are not settings at all.
constexpr std::array<std::string_view, 14> kReserved = {"listen_addresses",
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
                                                        "cluster_name"};

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view word : sim::split(text, " \t\r\n,;")) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

sim::SettingValue parse_breakpoints(std::string_view text) {
  static const std::regex form(R"([\w.$]+(\+0x[0-9a-f]{1,8})?(\*[1-9][0-9]{0,5})?)");
  constexpr std::size_t kLongest = 300;
  for (const std::string& word : words_of(text)) {
    if (word.size() <= kLongest && std::regex_match(word, form)) continue;
    throw InputError(fmt::format(
        "\"{:.80}\" is not of the form FUNCTION, FUNCTION+0x1c or FUNCTION+0x1c*2", word));
  }
  return sim::join(words_of(text), " ");
}

sim::SettingType chores_type() {
  return {[] {
            return "as for the model, with page-8 or segment+24 for a size; checkpoint, pause, "
                   "sleep:MS, read, stall:N, leave:N, resume";
          },
          [](std::string_view text) {
            return model::workload_text(model::parse_workload<Chore>(text));
          }};
}

sim::SettingType known_type() {
  std::vector<std::string> choices = {"count", "fail"};
  choices.insert(choices.end(), kCountNames.begin() + kFirstKnownBug, kCountNames.end());
  return sim::one_of(std::move(choices));
}

sim::Setting of_the_server(std::string name) {
  return {std::move(name), "", sim::any_text(),
          "As in postgresql.conf, like any name that is not listed here"};
}

const sim::Register<sim::SettingGroup> real_settings{
    {"real clients",
     {
         {"inserters", "1", sim::number(1, 100), "Sessions that write WAL"},
         {"workload", "commit:100", chores_type(), "What they do, with | between their lists"},
         {"walsenders", "1", sim::number(0, 1000), "Each with a slot and a client"},
         {"sender", "mixed", sim::one_of({"logical", "physical", "mixed"}),
          "Their kind; mixed is each in turn"},
         {"readers", "0", sim::number(0, 100), "Sessions that decode WAL by SQL"},
         {"replies", "on", sim::flag(),
          "Whether a walsender's client confirms what it gets, unasked"},
         {"breakpoints",
          "",
          {[] { return "places such as XLogWrite+0x1c; *2 is the second pass"; },
           parse_breakpoints},
          "Where a process may be preempted, besides at system calls"},
         {"known", "count", known_type(),
          "What becomes of PostgreSQL's open bugs; --known sets it"},
         {"setup_sql", "", sim::any_text(), "A script that psql runs first, or @FILE"},
         {"sql", "", sim::any_text(), "One that it runs beside the workload"},
         {"pgbench", "", sim::any_text(), "One that pgbench runs beside the workload"},
         {"pgbench_clients", "2", sim::number(1, 100), "Its sessions"},
         {"pgbench_transactions", "10", sim::number(1, 1'000'000),
          "How often each runs the script"},
         {"wal_segment_size", "1MB", sim::size_in(1, kMegabyte, 1024 * kMegabyte), "As for initdb"},
     }},
    {"real server",
     {of_the_server("wal_buffers"), of_the_server("wal_writer_delay"),
      of_the_server("wal_writer_flush_after"), of_the_server("commit_delay"),
      of_the_server("wal_recycle"), of_the_server("wal_sync_method"),
      of_the_server("max_wal_size")},
     true}};

[[noreturn]] void refuse_to_search(sim::System& /*system*/, const sim::Settings& /*settings*/) {
  throw InputError(
      "this scenario runs a real server, whose states cannot be saved or compared, and so not "
      "searched. Use fuzz, replay or explore");
}

const sim::Register<sim::Model> real_model{
    {std::string(kRealModel),
     "A build of PostgreSQL itself, with its clients",
     {"real clients", "real server"},
     refuse_to_search,
     [](const sim::Experiment& each) { const Setup valid(each); }}};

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

}  // namespace

Setup::Setup(const sim::Experiment& experiment)
    : properties(experiment.properties),
      known(experiment.settings.text("known")),
      inserters(model::deal(model::parse_workload<Chore>(experiment.settings.text("workload")),
                            experiment.settings.count("inserters"))),
      readers(experiment.settings.count("readers")),
      replies(experiment.settings.flag("replies")),
      breakpoints(words_of(experiment.settings.text("breakpoints"))),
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
  const std::string& sender = experiment.settings.text("sender");
  for (model::Size i = 0; i < experiment.settings.count("walsenders"); ++i) {
    const bool is_logical = sender == "logical" || (sender == "mixed" && i % 2 == 0);
    walsenders.push_back(is_logical ? Sender::logical : Sender::physical);
  }
}

}  // namespace walsim::real
