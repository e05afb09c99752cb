#include "sim/config/inquiry.hpp"

#include <algorithm>

namespace walsim::sim {

PatchKey key_of(const Patch& patch) {
  return PatchKey{mix(reinterpret_cast<std::uintptr_t>(patch.body), patch.name)};
}

InquiryOf<Builder> with_builders(const Inquiry& inquiry, const Experiment& experiment) {
  InquiryOf<Builder> questions;
  for (const auto& question : inquiry) {
    if (const auto* changes = std::get_if<Changes>(&question)) {
      questions.emplace_back(experiment.with(*changes).builder());
    } else {
      questions.emplace_back(std::get<PatchKey>(question));
    }
  }
  return questions;
}

bool has_run(const System& system, PatchKey key) {
  return std::ranges::any_of(system.patches(), [&](const Patch& patch) {
    return system.has_run(patch) && key_of(patch) == key;
  });
}

}  // namespace walsim::sim
