#include "real/run/configuration.hpp"

#include <fmt/core.h>

#include "sim/native/sandbox.hpp"

namespace walsim::real {
namespace {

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

}  // namespace

std::string configuration(const Setup& setup, int major) {
  const model::Size walsenders = setup.walsenders.size();
  std::map<std::string, std::string> settings = {
      {"listen_addresses", ""},
      {"port", "5432"},
      {"unix_socket_directories", std::string(sim::native::kHome)},
      {"log_line_prefix", "%e "},
      {"log_checkpoints", "off"},
      {"wal_level", "logical"},
      {"min_wal_size", fmt::format("{}B", 2 * setup.geometry.wal_segment_size)},
      // A client may be back before its last walsender has gone.
      {"max_wal_senders", std::to_string(2 * walsenders + 2)},
      {"max_replication_slots", std::to_string(walsenders + setup.readers + 2)},
      {"max_connections", std::to_string(setup.inserters.size() + setup.readers +
                                         setup.pgbench_clients + kSpareConnections)},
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
  for (const auto& [name, value] : setup.server_settings) settings[name] = value;
  std::string text;
  for (const auto& [name, value] : settings)
    text += fmt::format("{} = {}\n", name, quoted_value(value));
  return text;
}

}  // namespace walsim::real
