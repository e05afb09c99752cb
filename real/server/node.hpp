// One server of a cluster, through all its crashes and restarts.
#pragma once

#include <deque>

#include "model/wal/lsn.hpp"
#include "real/scenario/chore.hpp"
#include "sim/native/disk.hpp"

namespace walsim::real {

using sim::native::Process;

inline constexpr std::string_view kDataFolder = "data";
inline constexpr std::string_view kArchiveFolder = "archive";
inline constexpr std::string_view kWalFolder = "pg_wal/";

// Of a path within a data folder.
std::optional<model::WalFileName> segment_named(std::string_view path);

// The process that a connection gets has this name, and is put in `process` when it exists.
struct Backend {
  std::string name;
  std::string role;
  std::shared_ptr<Process*> process = std::make_shared<Process*>();
};

// What has been done to a node so far, and may make a statement fail.
struct Troubles {
  bool operator==(const Troubles&) const = default;

  unsigned interruptions = 0;  // crashes and stops
  unsigned failed_calls = 0;
};

// The ServerRun owns it, and moves its state by what the server logs. Number 0 is the first
// primary.
class Node : sim::Pinned {
 public:
  // A postmaster that is only launched does not handle signals yet.
  enum class State : std::uint8_t { down, launched, recovering, up, stopping };

  Node(model::Size its_number, const sim::native::Sandbox& sandbox);

  // The second is where a standby finds its upstream.
  [[nodiscard]] model::Size port() const;
  [[nodiscard]] model::Size link_port() const;

  [[nodiscard]] bool awaits_clients_leaving() const {
    return state == State::stopping && stop_mode == StopMode::smart;
  }

  [[nodiscard]] std::string state_text() const;

  // Clients lose their connections, or are to give them up.
  void interrupt(State next);

  // These look at its files themselves. Paths are within its folder.
  [[nodiscard]] std::optional<std::string> read(const std::string& path,
                                                sim::native::Range part = {0, UINT32_MAX}) const;
  [[nodiscard]] std::optional<std::string> read(const model::WalFileName& segment,
                                                sim::native::Range part = {0, UINT32_MAX}) const;
  [[nodiscard]] std::vector<model::WalFileName> segments() const;

  const model::Size number;
  const std::string name;
  const std::string folder;

  Process* postmaster = nullptr;
  State state = State::down;
  StopMode stop_mode{};
  bool is_standby;
  bool is_open = false;     // up, and examined since
  bool is_injured = false;  // since it was last launched, so that its postmaster may give up
  bool is_retired = false;  // for the rest of the run
  Troubles troubles;
  Node* upstream = nullptr;
  std::optional<sim::native::Disk> disk;

  std::deque<Backend> expected;     // connections that the postmaster has yet to accept, in order
  std::optional<Backend> accepted;  // until its process is born
  std::deque<std::string> last_lines;  // of its log

 private:
  const sim::native::Sandbox& sandbox_;
};

}  // namespace walsim::real
