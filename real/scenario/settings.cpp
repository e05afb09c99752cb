// Registers the model "postgres" and its settings.
#include <fmt/core.h>

#include <regex>

#include "real/scenario/counts.hpp"
#include "real/scenario/setup.hpp"

namespace walsim::real {
namespace {

using sim::InputError;

constexpr std::int64_t kMegabyte = 1024 * 1024;

sim::SettingValue parse_features(std::string_view text) {
  const sim::SettingType feature = sim::one_of({kFeatures.begin(), kFeatures.end()});
  std::vector<std::string> names;
  for (const std::string& word : words_of(text))
    names.push_back(std::get<std::string>(feature.parse(word)));
  return sim::join(names, " ");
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
            return "as for the model, with page-8 or segment+24 for a size; also checkpoint, "
                   "pause, power, stop:fast, drop@1 and more";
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
     }}};

const sim::Register<sim::SettingGroup> cluster_settings{
    {"real clients",
     {
         {"features",
          "",
          {[] {
             return "some of " + sim::join({kFeatures.begin(), kFeatures.end()}, ", ");
           },
           parse_features},
          "What fuzz may draw besides plain work; each run takes some"},
         {"standbys", "0", sim::number(0, 8), "Servers that stream and replay the WAL"},
         {"cascade", "off", sim::flag(),
          "Whether each follows the one before it, or all the primary"},
         {"synchronous_standby", "off", sim::flag(), "Whether commits wait for the first"},
         {"standby_slot", "off", sim::flag(), "Whether each has a slot on its upstream"},
         {"standby_walsenders", "0", sim::number(0, 100),
          "Logical ones on the first standby, in 16 and later"},
         {"archive", "off", sim::one_of({"off", "on", "restore"}),
          "Whether WAL is archived, and whether standbys also restore it"},
         {"recycled_segments", "0", sim::number(0, 16),
          "Files of old WAL that each node has ready for its next segments"},
         {"filesystem", "posix", sim::one_of({"posix", "ext4", "xfs"}),
          "Whose rules say which changes to names outlive a power loss"},
         {"sector_size", "4kB", sim::size_in(1, 512, 8192), "What the disk writes whole"},
         {"fault_seed", "0", sim::number(0, UINT32_MAX),
          "Picks what a power loss takes; with 0, all that it can"},
     }}};

const sim::Register<sim::SettingGroup> server_settings{
    {"real server",
     {of_the_server("wal_buffers"), of_the_server("wal_writer_delay"),
      of_the_server("wal_writer_flush_after"), of_the_server("commit_delay"),
      of_the_server("wal_recycle"), of_the_server("wal_sync_method"), of_the_server("max_wal_size"),
      of_the_server("wal_keep_size")},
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

}  // namespace
}  // namespace walsim::real
