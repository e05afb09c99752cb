// What a real server's inserters do: the model's operations, and some that only a server has.
#pragma once

#include <optional>

#include "model/systems/workload.hpp"
#include "properties/generators/workloads.hpp"

namespace walsim::real {

struct Chore {
  enum class Kind : std::uint8_t {
    operation,
    checkpoint,
    pause,   // until the server has nothing to do
    read,    // every local reader decodes what is new
    resume,  // every walsender's client comes back and reads
    sleep,   // for `number` milliseconds
    stall,   // the client of walsender `number` stops reading
    leave,   // it disconnects
  };

  // One word of a workload. Throws InputError.
  static Chore parse(std::string_view word);
  [[nodiscard]] std::string text() const;

  bool operator==(const Chore&) const = default;

  Kind kind = Kind::operation;
  model::Size number = 0;
  model::Operation operation{};
  std::optional<properties::Aim> aim{};  // in place of a size, since the server adds WAL of its own
};

using Chores = std::vector<Chore>;

}  // namespace walsim::real
