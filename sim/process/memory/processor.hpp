// What stands between one process and memory under `tso` and `weak`. It lives on the process's
// stack, so a crash drops its stores. Each store that it has held back reaches memory in a step of
// the process's own, and before any step that can wait, so no system is at rest with one held.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/process/memory/memory.hpp"
#include "sim/process/memory/store_buffer.hpp"
#include "sim/process/private.hpp"

namespace walsim::sim {

class Processor final : PrivateBase {
 public:
  explicit Processor(Memory& memory);
  ~Processor();

  // Called between steps. These may take steps themselves.
  void before(const Step& step);
  void barrier(const Barrier& site);
  void synchronize();

  // Called inside a step. A load gets the value to see in place of memory's, if any.
  std::optional<Code> load(CellBase& cell);
  void store(HeldStore store);
  void will_write(CellBase& cell);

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
