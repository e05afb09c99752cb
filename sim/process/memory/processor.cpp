#include "sim/process/memory/processor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/process/memory/barrier.hpp"
#include "sim/process/memory/notes.hpp"

namespace walsim::sim {
namespace {

constexpr std::size_t kLongestValue = 48;

// Uses cells for the processor's own ends, which a search must hear of and a trace should not.
template <class Action>
auto backstage(const Action& action) {
  const detail::AccessScope access(Access::monitor);
  std::optional<CurrentScope> unobserved;
  if (current->host->narrates) unobserved.emplace(nullptr);
  return action();
}

// A search gives a cell its value only when it hears of a read.
void fetch(CellBase& cell) {
  if (current != nullptr && current->host->observes_cells) current->host->will_read(cell);
}

// Runs `action` while `cell` holds `base` with `stores` on top, and puts its value back.
template <class Action>
auto supposing(CellBase& cell, std::optional<Code> base,
               const std::vector<const HeldStore*>& stores, const Action& action) {
  if (current != nullptr) current->host->will_borrow(cell);
  const Code real = cell.encode();
  if (base) cell.decode(*base);
  for (const HeldStore* store : stores) {
    const CurrentScope unobserved(nullptr);
    store->apply();
  }
  auto result = action();
  cell.decode(real);
  return result;
}

std::uint32_t id_of(const CellBase& cell) { return static_cast<std::uint32_t>(cell.id()); }

std::uint32_t innermost_function() {
  const Frame* call = named_call(current->frame);
  return call == nullptr ? 0 : static_cast<std::uint32_t>(call->function->id() + 1);
}

// "x = 1", or "to x" if the value is too long for a sentence.
std::string stored(const CellBase& cell, const std::string& value) {
  return value.size() > kLongestValue ? "to " + cell.name() : cell.name() + " = " + value;
}

std::string old_value(const CellBase& cell, const std::string& value) {
  if (value.size() > kLongestValue) return "an old value of " + cell.name();
  return "the old value " + stored(cell, value);
}

std::size_t pick(std::string_view question, std::size_t count) {
  return choose(question, static_cast<std::uint32_t>(count));
}

}  // namespace

RelaxedProcessor::RelaxedProcessor(Memory& memory)
    : PrivateBase("store buffer"),
      memory_(memory),
      context_(*current),
      buffer_(memory.model() == MemoryModel::tso) {
  context_.processor = this;
  if (context_.host->narrates) memory_.narrated.push_back(this);
}

RelaxedProcessor::~RelaxedProcessor() {
  context_.processor = nullptr;
  std::erase(memory_.narrated, this);
}

Hash RelaxedProcessor::hash() const {
  return mix(0, std::tie(buffer_.stores(), first_load_, other_loads_));
}

void RelaxedProcessor::before(const Step& step) {
  if (!in_own_step_) {
    scope([&] {
      if (step.order == Order::full || step.ready) return synchronize();
      if (step.order == Order::plain) return drain(0);
      if (step.order == Order::store) return drain(kStoreBufferSize - 1);
      if (memory_.model() == MemoryModel::weak && !first_load_) open_window(*step.cell);
      drain(kStoreBufferSize);
    });
  }
  has_stepped_ = true;
  written_.clear();
}

void RelaxedProcessor::barrier(const Barrier& site) {
  const bool orders_stores = site.fence != Fence::read && !buffer_.stores().empty();
  const bool orders_loads = site.fence != Fence::write && first_load_.has_value();
  report(BarrierReached{site, orders_stores || orders_loads});
  if (memory_.leaves_out(site)) {
    note("barrier", [&] { return fmt::format("lacks the barrier \"{}\"", site.name); });
  } else if (site.fence == Fence::full) {
    synchronize();
  } else if (site.fence == Fence::write) {
    buffer_.fence();
  } else {
    close_window();
  }
}

void RelaxedProcessor::synchronize() {
  close_window();
  drain(0);
}

void RelaxedProcessor::drain(std::size_t most) {
  scope([&] {
    while (!buffer_.stores().empty()) {
      at("drain");
      const std::vector<std::size_t> ready = buffer_.ready();
      const bool may_go_on = buffer_.stores().size() <= most;
      const std::size_t choice =
          pick("which held store reaches memory next", ready.size() + (may_go_on ? 1 : 0));
      if (choice == ready.size()) break;
      land(ready[choice]);
    }
  });
}

void RelaxedProcessor::land(std::size_t position) {
  own_step({.operation = "drain", .cell = buffer_.stores()[position].cell}, [&] {
    const HeldStore store = buffer_.take(position);
    was_written();
    store.apply();
    note(kDrainNote, [&] {
      return fmt::format("lets its store {} reach memory", stored(*store.cell, store.text));
    });
  });
}

void RelaxedProcessor::own_step(const Step& step, FunctionRef<void()> block) {
  in_own_step_ = true;
  atomic(step, block);
  in_own_step_ = false;
}

void RelaxedProcessor::store(HeldStore store) {
  CellBase& cell = *store.cell;
  const std::vector<HeldStore>& held = buffer_.stores();
  if (buffer_.may_pass(cell, held.size()) && pick("is the store held back", 2) == 0) {
    store.apply();
    if (held.empty()) return;
    return note(kReorderNote, [&] {
      return fmt::format("stores {}, ahead of its earlier store to {}", stored(cell, cell.text()),
                         held.front().cell->name());
    });
  }
  if (context_.host->narrates) {
    std::vector<const HeldStore*> stores = buffer_.to(cell);
    stores.push_back(&store);
    store.text = supposing(cell, {}, stores, [&] { return cell.text(); });
  }
  buffer_.add(std::move(store));
  was_written();
  note(kHoldNote, [&] {
    return fmt::format("stores {}, but the store stays in its buffer",
                       stored(cell, held.back().text));
  });
}

std::optional<Code> RelaxedProcessor::load(CellBase& cell) {
  const std::vector<const HeldStore*> own = buffer_.to(cell);
  const bool needs_memory = own.empty() || !own.front()->whole;
  const std::optional<Code> old = needs_memory ? choose_old_value(cell) : std::nullopt;
  if (first_load_ && first_load_->cell != cell.id()) other_loads_ = true;
  if (own.empty() && !old) {
    if (context_.host->narrates) note_missed_stores(cell);
    return std::nullopt;
  }
  if (needs_memory) backstage([&] { fetch(cell); });
  std::string text;
  const Code seen = supposing(cell, old, own, [&] {
    if (context_.host->narrates) {
      // A trace shows the value that was seen, not memory's.
      fetch(cell);
      text = cell.text();
    }
    return cell.encode();
  });
  if (old) {
    note(kStaleNote, [&] {
      const std::string now = cell.text();
      return fmt::format("sees {}{}: the load has passed an earlier load", old_value(cell, text),
                         now.size() > kLongestValue ? "" : ", which is " + now + " by now");
    });
  }
  return seen;
}

void RelaxedProcessor::note_missed_stores(const CellBase& cell) const {
  for (const RelaxedProcessor* other : memory_.narrated) {
    for (const HeldStore* store : other->buffer_.to(cell)) {
      if (store->text == cell.text()) continue;
      fetch(*store->cell);
      return note(kStaleNote, [&] {
        return fmt::format("sees {}: a newer one is still in the store buffer of {}",
                           old_value(cell, cell.text()), context_.system->name(other->context_.id));
      });
    }
  }
}

bool RelaxedProcessor::keeps_old_values() const {
  return first_load_ && memory_.expects_any_after(context_.id, *first_load_);
}

void RelaxedProcessor::open_window(const CellBase& cell) {
  // No cell may be touched before a process's first step.
  if (!has_stepped_) own_step({.operation = "start"}, [] {});
  first_load_ = {innermost_function(), id_of(cell)};
  if (!keeps_old_values()) return;
  backstage([&] { memory_.window(context_.id).set({first_load_}); });
}

void RelaxedProcessor::close_window() {
  if (keeps_old_values()) backstage([&] { memory_.window(context_.id).set({}); });
  first_load_.reset();
  other_loads_ = false;
}

std::optional<Code> RelaxedProcessor::choose_old_value(CellBase& cell) {
  if (!first_load_) return std::nullopt;
  // With nothing to pass, seeing an old value would be the same as having run earlier.
  const bool late = other_loads_ || first_load_->cell != cell.id();
  const LateLoad load{context_.id, *first_load_, id_of(cell)};
  if (!memory_.expects(load)) {
    if (late) throw LateLoad(load);
    return std::nullopt;
  }
  Cell<Window>& window = memory_.window(context_.id);
  const std::vector<OldValue> values =
      backstage([&] { return window.get().newest_first(load.cell); });
  if (values.empty()) return std::nullopt;

  // A write may have put back the value that it found.
  const Code now = backstage([&] { return fetch(cell), cell.encode(); });
  const std::size_t skipped = values.front().code == now ? 1 : 0;
  const std::size_t behind =
      late ? pick("how many writes behind is the load", values.size() - skipped + 1) : 0;
  const std::size_t kept = behind == 0 ? 0 : behind + skipped;
  backstage([&] { window.edit().trim(load.cell, kept); });
  if (kept == 0) return std::nullopt;
  return values[kept - 1].code;
}

void RelaxedProcessor::will_write(CellBase& cell) {
  if (context_.access != Access::step || std::ranges::count(written_, &cell) != 0) return;
  written_.push_back(&cell);
  backstage([&] {
    for (const ProcessId reader : memory_.late_readers(cell)) {
      Cell<Window>& window = memory_.window(reader);
      const std::optional<LoadSite> first = window.get().first;
      if (!first || !memory_.expects({reader, *first, id_of(cell)})) continue;
      if (reader == context_.id) {
        window.edit().trim(id_of(cell), 0);
      } else {
        fetch(cell);
        window.edit().keep({id_of(cell), cell.encode(), cell.hash()});
      }
    }
  });
}

}  // namespace walsim::sim
