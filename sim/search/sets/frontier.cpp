#include "sim/search/sets/frontier.hpp"

namespace walsim::sim {

Frontier::Frontier(const Workshop& shop) : shop_(shop), vectors_(shop.space.width()) {}

bool Frontier::claim(Diagram& diagram, Claim& claim) {
  const auto guard = shop_.desk.lock();
  while (!queue_.empty()) {
    const Turn turn = queue_.top();
    queue_.pop();
    vectors_.load(turn.vector, claim.shared);
    key_ = shop_.order.key(claim.shared);
    if (key_ > turn.key) {
      queue_.push({key_, turn.vector, turn.ticket});
      continue;
    }
    Vectors::Entry& entry = archive_.use(diagram, turn.vector);
    entry.is_claimed = true;
    claim.vector = turn.vector;
    claim.print = entry.print;
    claim.waiting = std::exchange(entry.waiting, kEmpty);
    claim.expanded = entry.expanded;
    ++claims_;
    ++unreleased_;
    return true;
  }
  return false;
}

// What has come for the vector meanwhile is taken next.
void Frontier::release(const Claim& claim) {
  const auto guard = shop_.desk.lock();
  Vectors::Entry& entry = vectors_[claim.vector];
  entry.expanded = claim.expanded;
  entry.is_claimed = false;
  if (entry.waiting != kEmpty) queue_.push({shop_.order.key(claim.shared), claim.vector, 0});
  --unreleased_;
}

// The sets are worked on without the lock, so another thread may get in between.
std::optional<VectorId> Frontier::deliver(Diagram& diagram, const Claim& from,
                                          std::span<const Write> writes, Set set) {
  auto guard = shop_.desk.lock();
  const VectorId id = vectors_.find(from.shared, from.print, writes);
  Vectors::Entry& target = archive_.use(diagram, id);
  const Set expanded = id == from.vector ? from.expanded : target.expanded;
  const Set waiting = target.waiting;
  Set all = set;
  if (expanded != kEmpty || waiting != kEmpty) {
    if (guard) guard.unlock();
    if (diagram.includes(expanded, set)) return std::nullopt;
    all = diagram.unite(waiting, set);
    guard = shop_.desk.lock();
  }
  if (target.waiting == kEmpty && !target.is_claimed) {
    scratch_ = from.shared;
    for (const Write write : writes) scratch_[write.cell] = write.value;
    queue_.push({shop_.order.key(scratch_), id, ++tickets_});
  }
  target.waiting = target.waiting == waiting ? all : diagram.unite(target.waiting, set);
  return id;
}

bool Frontier::is_exhausted() const {
  const auto guard = shop_.desk.lock();
  return queue_.empty() && unreleased_ == 0;
}

std::size_t Frontier::put_away(Diagram& diagram) {
  const auto is_behind = [&](VectorId id) {
    vectors_.load(id, scratch_);
    return shop_.order.key(scratch_) < key_;
  };
  archive_.put_away(diagram, is_behind, [&](VectorId id) { return orbit(id); });
  return archive_.unpacked().size();
}

void Frontier::for_each_root(Nodes::RootVisitor keep) {
  for (const VectorId id : archive_.unpacked()) {
    keep(vectors_[id].expanded);
    keep(vectors_[id].waiting);
  }
}

StateCount Frontier::orbit(VectorId id) {
  if (shop_.symmetry.members().empty()) return 1;
  State shared;
  vectors_.load(id, shared);
  return shop_.symmetry.orbit(shared);
}

StateCount Frontier::states(Diagram& diagram) {
  const auto guard = shop_.desk.lock();
  return archive_.states(diagram, [&](VectorId id) { return orbit(id); });
}

}  // namespace walsim::sim
