// Blocks that were allocated within a HookScope, and have not been freed.
#pragma once

#include <bitset>
#include <map>
#include <vector>

#include "sim/base/hooks.hpp"
#include "sim/base/untied.hpp"

namespace walsim::sim {

// It only keeps the books: it owns no block, and frees none.
class Ledger : public Hooks {
 public:
  // This thread's, for blocks that a global may come to own: those of the program's start, of the
  // initialisers of statics, and of systems that are built beside a search.
  static Ledger& lasting();

  [[nodiscard]] std::vector<Bytes> blocks() const;

  // Those that `roots` seem to point into, directly or through others.
  [[nodiscard]] std::vector<Bytes> reachable_from(std::vector<Bytes> roots) const;

  // Takes a block off the books, and returns it if it was there.
  std::optional<Bytes> remove(const void* block);

  void allocated(void* block, std::size_t size) override;
  bool release(void* block) override;
  Hooks* will_initialize_static() override { return &lasting(); }

 private:
  static std::size_t filter_bit(const void* block);

  std::map<const std::byte*, std::size_t> sizes_;
  std::bitset<std::size_t{1} << 16U> may_have_;  // spares most calls of free() a look at sizes_
};

}  // namespace walsim::sim
