// What a real server's inserters do: the model's operations, and some that only a server has.
#pragma once

#include <array>
#include <optional>

#include "model/systems/workload.hpp"
#include "properties/generators/workloads.hpp"

namespace walsim::real {

// A sync that has something to save, or for `recovery` any such sync before the server is up.
enum class Target : std::uint8_t { now, wal, segment, pg_wal, data, control, slot, recovery };

enum class StopMode : std::uint8_t { smart, fast, immediate };
inline constexpr std::array<std::string_view, 3> kStopModeNames = {"smart", "fast", "immediate"};

enum class Sender : std::uint8_t { physical, logical };

// One word of a workload. Its kind says which of the other members have a meaning.
struct Chore {
  enum class Kind : std::uint8_t {
    operation,
    abort,  // an insert whose transaction rolls back, so that nobody asks for a flush
    checkpoint,
    slot,     // the inserter replaces its own slot with a new one
    advance,  // it moves that to the flush position
    pause,    // until the servers have nothing to do
    sleep,    // for `number` milliseconds
    read,     // every local reader decodes what is new
    stall,    // the client of walsender `number` stops reading
    leave,    // it disconnects
    resume,   // all that stalls, hangs, or is cut, held or full goes on
    // The rest disturb a node.
    power,
    kill,  // one process
    stop,
    failover,
    hang,  // a sync
    fail,  // the same
    full,  // the disk
    short_io,
    trap,     // the next process that enters a function waits there
    release,  // the one that has waited longest goes on
    drop,     // a standby's connection
    cut,      // the same, and no new one is made
    lag,      // each message on it takes `number` milliseconds
    hold,     // its replay
  };

  // Throws InputError.
  static Chore parse(std::string_view word);
  [[nodiscard]] std::string text() const;

  [[nodiscard]] bool disturbs() const { return kind >= Kind::power; }
  [[nodiscard]] bool is_crash() const { return kind == Kind::power || kind == Kind::kill; }
  [[nodiscard]] bool is_crash_at_place() const { return is_crash() && !place.empty(); }

  // Where the word after the colon is one of a few, `number` is its place among them.
  template <class Choice>
  [[nodiscard]] Choice choice() const {
    return static_cast<Choice>(number);
  }

  bool operator==(const Chore&) const = default;

  Kind kind = Kind::operation;
  model::Size number = 0;
  std::optional<model::Size> node{};  // without one, whichever is the primary
  model::Operation operation{};
  std::optional<properties::Aim> aim{};  // in place of a size, since the server adds WAL of its own
  std::string place{};                   // in the code, of a trap or of a crash that waits for one
  std::string process_name{};            // a trap is for processes whose names begin so
};

using Chores = std::vector<Chore>;

}  // namespace walsim::real
