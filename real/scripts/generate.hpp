// Making up scripts that a real server can run.
#pragma once

#include <cstdint>
#include <optional>

#include "model/systems/script.hpp"
#include "sim/base/function_ref.hpp"

namespace walsim::real {

// It favours page and segment edges, switches that cross a segment, checkpoints and readers that
// fall behind.
model::Script random_script(std::uint64_t seed);

// A script of which `fails` still holds, with as few operations and as small numbers as this can
// find. `fails` only sees scripts that can be run.
model::Script shrink_script(model::Script script,
                            sim::FunctionRef<bool(const model::Script&)> fails);

struct SmallestScript {
  std::optional<model::Script> script;
  std::uint64_t tried = 0;
};

// Runs the model on all scripts in order of length, until the last read of one `fails`. They use
// the smallest ring, and inserts of a few bytes, of more than the ring, and of a segment.
SmallestScript smallest_script(sim::FunctionRef<bool(const model::OpResult&)> fails,
                               std::size_t most_operations);

}  // namespace walsim::real
