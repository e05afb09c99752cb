// Memory that all processes can reach, and that is no cell: globals, statics, thread_locals, what
// those own, and what was allocated while the system was built. No search would see a step change
// it.
#pragma once

#include <span>
#include <vector>

#include "sim/process/system.hpp"
#include "sim/search/automata/ledger.hpp"

namespace walsim::sim {

// Keeps a copy of that memory to compare with. Only for the thread that made it, since it watches
// the thread_locals of that one.
class PlainMemory final : public Hooks {
 public:
  // Builds and freezes the system, and gives each cell's first value the code 0.
  PlainMemory(System& system, const Builder& build);

  // Notices what the model code that `action` runs changes, however that ends.
  template <class Action>
  auto watch(const Action& action) {
    struct Afterwards {
      PlainMemory& memory;
      ~Afterwards() { memory.compare(); }
    };
    accept_variables();
    const Afterwards afterwards{*this};
    const HookScope scope(this);
    return action();
  }

  // Takes the variables as they are now for their proper values.
  void accept_variables();
  void compare();

  // The kind of memory that has been seen to change, or null.
  [[nodiscard]] const char* change() const { return change_; }

  // Why it cannot watch, or null.
  [[nodiscard]] const char* obstacle() const { return obstacle_; }

  // The counts of the builder's std::shared_ptrs. They follow from who holds a copy, and so belong
  // to the state of the process that runs.
  [[nodiscard]] const std::vector<std::span<std::byte>>& shared_counts() const { return counts_; }

 private:
  // Some memory, and what it held.
  class Copy {
   public:
    // Leaves out `holes`, which are in order of address.
    void add(Bytes bytes, const std::vector<Bytes>& holes);
    void forget(Bytes block);
    void take();
    [[nodiscard]] std::vector<Bytes> parts() const;
    [[nodiscard]] bool differs() const;

   private:
    struct Part {
      Bytes bytes;
      std::size_t place;
    };

    std::vector<Part> parts_;
    std::vector<std::byte> held_;
  };

  void watch_blocks(const System& system);
  void watch_variables();
  void watch_what_variables_own();

  bool release(void* block) override;
  Hooks* will_initialize_static() override;
  void initialized_static() override { accept_variables(); }

  const char* obstacle_ = Hooks::obstacle();
  const char* change_ = nullptr;
  Ledger blocks_;  // those that are watched
  std::vector<std::span<std::byte>> counts_;
  Copy built_;
  Copy globals_;
  Copy thread_locals_;
  Copy owned_;
  HookListing listing_{*this};
};

}  // namespace walsim::sim
