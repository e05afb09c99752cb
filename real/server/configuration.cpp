#include "real/server/configuration.hpp"

#include <fmt/core.h>

#include "real/host/workspace.hpp"
#include "sim/native/sandbox.hpp"

namespace walsim::real {
namespace {

using Values = std::map<std::string, std::string>;

constexpr int kFirstMajorWithIoWorkers = 18;
constexpr model::Size kSpareConnections = 6;

std::string quoted_value(std::string_view value) {
  std::string text = "'";
  for (const char c : value) {
    if (c == '\'' || c == '\\' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
  return text + "'";
}

void add_replication(Values& settings, const Setup& setup, const Node& node) {
  const std::string archived = fmt::format("{}/{}/%f", sim::native::kHome, kArchiveFolder);
  if (setup.archive != Archive::off) {
    settings["archive_mode"] = "on";
    settings["archive_command"] = fmt::format("/bin/cp %p {0}.$$ && /bin/mv {0}.$$ {0}", archived);
  }
  if (!node.is_standby) {
    if (setup.has_synchronous_standby) settings["synchronous_standby_names"] = "standby1";
    return;
  }
  settings["primary_conninfo"] =
      fmt::format("host={} port={} user={} application_name={}", sim::native::kHome,
                  node.link_port(), kSuperuser, node.name);
  if (setup.standby_slots) settings["primary_slot_name"] = node.name;
  if (setup.standby_walsenders > 0) settings["hot_standby_feedback"] = "on";
  if (setup.archive == Archive::restore)
    settings["restore_command"] = fmt::format("/bin/cp {} %p", archived);
}

}  // namespace

std::string configuration(const Setup& setup, int major, const Node& node) {
  const model::Size walsenders =
      setup.walsenders.size() + setup.standbys + setup.standby_walsenders;
  // An inserter may have a slot of its own, and be back before its last backend has gone.
  const model::Size spare = setup.needs_keepers() ? setup.inserters.size() : 0;
  Values settings = {
      {"listen_addresses", ""},
      {"port", std::to_string(node.port())},
      {"unix_socket_directories", std::string(sim::native::kHome)},
      {"log_line_prefix", "%e "},
      {"log_checkpoints", "off"},
      {"wal_level", "logical"},
      {"min_wal_size", fmt::format("{}B", 2 * setup.geometry.wal_segment_size)},
      // A client may be back before its last walsender has gone.
      {"max_wal_senders", std::to_string(2 * walsenders + 2)},
      {"max_replication_slots", std::to_string(walsenders + setup.readers + spare + 2)},
      {"max_connections", std::to_string(setup.inserters.size() + setup.readers +
                                         setup.pgbench_clients + spare + kSpareConnections)},
      {"max_logical_replication_workers", "0"},
      {"max_worker_processes", "2"},
      {"max_files_per_process", "64"},
      {"shared_buffers", "4MB"},
      {"huge_pages", "off"},
      {"autovacuum", "off"},
      {"jit", "off"},
  };
  if (major >= kFirstMajorWithIoWorkers)
    settings.insert({{"io_method", "sync"}, {"autovacuum_worker_slots", "3"}});
  add_replication(settings, setup, node);
  for (const auto& [name, value] : setup.server_settings) settings[name] = value;
  std::string text;
  for (const auto& [name, value] : settings)
    text += fmt::format("{} = {}\n", name, quoted_value(value));
  return text;
}

sim::native::DiskRules disk_rules(const Setup& setup) {
  using sim::native::Filesystem;
  return {setup.filesystem == "posix"  ? Filesystem::posix
          : setup.filesystem == "ext4" ? Filesystem::ext4
                                       : Filesystem::xfs,
          setup.sector_size};
}

}  // namespace walsim::real
