#include "sim/trace/causality.hpp"

#include <algorithm>
#include <map>

#include "sim/base/limits.hpp"

namespace walsim::sim {
namespace {

// The uses of a cell, or of a process, that a later use may have to wait for.
class Uses {
 public:
  void read(std::size_t step, std::vector<std::size_t>& causes) {
    if (writer_) causes.push_back(*writer_);
    readers_.push_back(step);
  }

  void write(std::size_t step, std::vector<std::size_t>& causes) {
    if (writer_) causes.push_back(*writer_);
    causes.insert(causes.end(), readers_.begin(), readers_.end());
    readers_.clear();
    writer_ = step;
  }

 private:
  std::optional<std::size_t> writer_;
  std::vector<std::size_t> readers_;
};

}  // namespace

std::vector<std::vector<std::size_t>> direct_causes(const Trace& trace) {
  std::map<std::string_view, Uses> cells;
  std::map<std::string_view, Uses> processes;
  std::vector<std::vector<std::size_t>> all(trace.steps.size());
  for (std::size_t i = 0; i < trace.steps.size(); ++i) {
    check_limits();
    std::vector<std::size_t>& causes = all[i];
    processes[trace.steps[i].process].write(i, causes);
    for (const Effect& effect : trace.steps[i].effects) {
      if (effect.kind == Effect::Kind::restart) {
        processes[effect.name].write(i, causes);
      } else if (effect.kind == Effect::Kind::write && effect.value != effect.was) {
        cells[effect.name].write(i, causes);
      } else if (effect.kind == Effect::Kind::write || effect.kind == Effect::Kind::read) {
        cells[effect.name].read(i, causes);
      }
    }
    std::erase(causes, i);
    std::sort(causes.begin(), causes.end());
    causes.erase(std::unique(causes.begin(), causes.end()), causes.end());
  }
  return all;
}

}  // namespace walsim::sim
