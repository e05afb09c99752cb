// Spinlocks and memory barriers: storage/spin.h and port/atomics.h.
#pragma once

#include "sim/process/cell.hpp"
#include "sim/process/memory/barrier.hpp"

namespace walsim::model {

// A spinlock section is a single step. `cell` is the main thing that it protects.
template <class Block>
auto spinlocked(const sim::CellBase& cell, const Block& block) {
  return sim::atomic({.operation = "spinlock", .cell = &cell}, block);
}

template <class T>
T spinlocked_read(const sim::Cell<T>& cell) {
  return spinlocked(cell, [&] { return cell.get(); });
}

template <class T>
void spinlocked_raise(sim::Cell<T>& cell, T value) {
  spinlocked(cell, [&] {
    if (cell.get() < value) cell.set(value);
  });
}

}  // namespace walsim::model

// `site` is a string literal, "Function: where", by which `without_barrier` knows the barrier.
#define pg_read_barrier(site) ::walsim::sim::named_barrier<::walsim::sim::Fence::read, site>()
#define pg_write_barrier(site) ::walsim::sim::named_barrier<::walsim::sim::Fence::write, site>()
#define pg_memory_barrier(site) ::walsim::sim::named_barrier<::walsim::sim::Fence::full, site>()
