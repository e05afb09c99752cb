#include "sim/fuzz/history.hpp"

namespace walsim::sim {

History::History(Execution& run) : Observer(run), run_(run) {
  for (const CellBase* cell : run.system().cells()) {
    const std::string name = cell->name();
    starts_.push_back({mix_bytes(0, name.data(), name.size()), cell->hash()});
  }
}

void History::before_step(ProcessId id) {
  const Step& step = *run_.process(id).next();
  if (latest_ != nullptr) steps_ += latest_->hash();
  // A process may make a cell of its own, which is gone after its step.
  latest_ = step.cell != nullptr && step.cell->id() < starts_.size() ? step.cell : nullptr;
  if (latest_ != nullptr) steps_ += starts_[latest_->id()].name;
  steps_ = mix_bytes(steps_, step.operation.data(), step.operation.size());
}

Hash History::digest() const {
  Hash sum = steps_;
  for (std::size_t cell = 0; cell < starts_.size(); ++cell) {
    const Hash value = run_.shared_hash(cell);
    if (value != starts_[cell].value) sum += mix(starts_[cell].name, value);
  }
  return mix(sum, run_.digest());
}

}  // namespace walsim::sim
