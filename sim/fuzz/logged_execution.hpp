// Direct execution that can say afterwards which moves it made.
#pragma once

#include <optional>
#include <utility>

#include "sim/fuzz/history.hpp"
#include "sim/process/execution.hpp"

namespace walsim::sim {

class LoggedExecution : public Execution {
 public:
  using Execution::Execution;

  // Without this, only the digest is kept, and memory does not grow with the run.
  void keep_moves() { keeps_moves_ = true; }
  [[nodiscard]] Schedule take_moves() { return std::exchange(moves_, {}); }

  // Stands for all the moves so far.
  [[nodiscard]] Hash digest() const { return digest_; }

  // Call it before start(). It slows each step down.
  void keep_history() { history_.emplace(system()); }

  // Stands for all that the steps so far have done, and can be compared across systems.
  [[nodiscard]] Hash history() const { return mix(history_->digest(), digest_); }

  std::uint32_t choose(std::string_view question, std::uint32_t count) final {
    const std::uint32_t choice = answer(question, count);
    note(choice);
    if (!moves_.empty()) moves_.back().choices.push_back(choice);
    return choice;
  }

 protected:
  virtual std::uint32_t answer(std::string_view question, std::uint32_t count) {
    return Execution::choose(question, count);
  }

  void before_step(ProcessId id, Readiness /*how*/) final {
    note(index(id));
    if (history_) history_->add(*process(id).next());
    if (keeps_moves_) moves_.push_back({id});
  }

 private:
  void note(std::uint64_t value) { digest_ = (digest_ + value + 1) * 0x9E3779B97F4A7C15U; }

  bool keeps_moves_ = false;
  Schedule moves_;
  Hash digest_ = 0;
  std::optional<History> history_;
};

}  // namespace walsim::sim
