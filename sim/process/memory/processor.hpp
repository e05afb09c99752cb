// A Processor under `tso` and `weak`. It lives on the process's stack, so a crash drops its stores.
// Each store that it has held back reaches memory in a step of the process's own, and before any
// step that can wait, so no system is at rest with one held.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/process/memory/memory.hpp"
#include "sim/process/memory/store_buffer.hpp"
#include "sim/process/private.hpp"

namespace walsim::sim {

class RelaxedProcessor final : public Processor, PrivateBase {
 public:
  explicit RelaxedProcessor(Memory& memory);
  ~RelaxedProcessor() override;

  void before(const Step& step) override;
  void barrier(const Barrier& site) override;
  std::optional<Code> load(CellBase& cell) override;
  void store(HeldStore store) override;
  void will_write(CellBase& cell) override;

  // A full barrier. It takes a step for each held store.
  void synchronize();

  [[nodiscard]] std::string text() const override { return to_string(buffer_); }
  [[nodiscard]] Hash hash() const override;

 private:
  // Lands any number of stores, but enough to leave at most `most`.
  void drain(std::size_t most);
  void land(std::size_t position);
  void own_step(const Step& step, FunctionRef<void()> block);

  void open_window(const CellBase& cell);
  void close_window();
  std::optional<Code> choose_old_value(CellBase& cell);
  [[nodiscard]] bool keeps_old_values() const;
  void note_missed_stores(const CellBase& cell) const;

  Memory& memory_;
  Context& context_;
  StoreBuffer buffer_;
  std::optional<LoadSite> first_load_;  // of the open window
  bool other_loads_ = false;            // the window has had a load of another cell
  bool has_stepped_ = false;
  bool in_own_step_ = false;
  std::vector<const CellBase*> written_;  // by the current step
};

}  // namespace walsim::sim
