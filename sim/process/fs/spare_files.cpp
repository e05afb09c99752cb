#include "sim/process/fs/spare_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/limits.hpp"
#include "sim/process/process.hpp"

namespace walsim::sim {
namespace {

constexpr std::size_t kFirstSpares = 64;
constexpr std::size_t kMostSpares = 4096;

}  // namespace

void run_out_of_files(const System& system, std::size_t files) {
  if (const auto* spares = system.find<SpareFiles>()) *spares->were_too_few = true;
  Process::escape(std::make_exception_ptr(OutOfBudget(fmt::format(
      "the engine's limit of {} files in a search was reached, so write less or use larger files",
      files))));
}

void with_enough_files(const Builder& build, FunctionRef<void(const Builder&)> search) {
  for (std::size_t count = 0;; count = std::max(kFirstSpares, 4 * count)) {
    bool were_too_few = false;
    const auto is_final = [&] { return !were_too_few || count == kMostSpares; };
    try {
      search([&](System& system) {
        system.make<SpareFiles>(SpareFiles{count, &were_too_few});
        build(system);
      });
    } catch (const OutOfBudget&) {
      if (is_final()) throw;
    }
    if (is_final()) return;
  }
}

}  // namespace walsim::sim
