#include "sim/search/sets/visitor.hpp"

#include <algorithm>

namespace walsim::sim {
namespace {

// One vector may hold the whole search. Its closing is broken off now and then, to look for
// failures, count the states and free the garbage.
constexpr std::uint64_t kFirstPatience = 4'000'000;

}  // namespace

Visitor::Visitor(const Workshop& shop, Nodes& nodes, Frontier& frontier, Budget* budget)
    : diagram(nodes, shop.desk, budget),
      moves(shop),
      images(shop, diagram, moves),
      shop_(shop),
      frontier_(frontier),
      exchange_(shop, diagram),
      patience_(kFirstPatience) {}

void Visitor::forget() {
  diagram.forget();
  images.forget();
}

bool Visitor::visit_next(Journal* journal) {
  if (!frontier_.claim(diagram, claim_)) return false;
  const Set input = loosening_ ? diagram.unite(claim_.waiting, claim_.expanded) : claim_.waiting;
  while (!expand(input, journal)) continue;
  frontier_.release(claim_);
  return true;
}

// Closed under loosening too, or the count would depend on the order of visits.
Set Visitor::close(Set set) {
  const std::uint64_t limit = diagram.work() + patience_;
  if (!loosening_) return images.close(set, limit);
  for (Set loose = loosening_->loosen(set);;) {
    const Set closed = images.close(loose, limit);
    if (closed == loose || images.was_cut_short()) return closed;
    loose = loosening_->loosen(closed);
    if (loose == closed) return closed;
  }
}

// False if it has learned something that calls for another try.
bool Visitor::expand(Set input, Journal* journal) {
  images.focus(claim_.shared);
  const Set closed = close(input);
  const Set fresh = diagram.subtract(closed, claim_.expanded);
  const Set at_rest = images.at_rest(fresh);
  const std::span<const Image> successors = images.successors(fresh);
  if (images.is_outdated()) return false;

  if (journal != nullptr) journal->visits.push_back({claim_.vector, input, closed});
  if (images.was_cut_short()) {
    patience_ *= 2;
    deliver({}, closed, journal);
  } else {
    claim_.expanded = loosening_ ? closed : diagram.unite(claim_.expanded, closed);
  }
  find_failure(at_rest);
  for (const Image image : successors) {
    if (image.effect == kViolation) {
      find_failure(image.set);
    } else {
      deliver_in_order(moves.effect(image.effect).shared, image.set, journal);
    }
  }
  return true;
}

void Visitor::deliver_in_order(std::span<const Write> writes, Set set, Journal* journal) {
  Symmetry& symmetry = shop_.symmetry;
  const auto is_queue = [&](Write write) { return symmetry.is_queue(write.cell); };
  if (std::ranges::none_of(writes, is_queue)) return deliver(writes, set, journal);
  const Symmetry::Plan* plan = nullptr;
  shop_.desk.ask([&] {
    plan = symmetry.plan(claim_.shared, writes);
    // No step makes this change of a queue, so the order of visits has not heard of it.
    for (const Write write : plan->queues) {
      shop_.order.note_change(write.cell, claim_.shared[write.cell], write.value);
    }
  });
  std::vector<Write> ordered = plan->queues;
  std::ranges::remove_copy_if(writes, std::back_inserter(ordered), is_queue);
  deliver(ordered, exchange_.arrange(set, *plan), journal);
}

void Visitor::deliver(std::span<const Write> writes, Set set, Journal* journal) {
  const std::optional<VectorId> target = frontier_.deliver(diagram, claim_, writes, set);
  if (!target || journal == nullptr) return;
  journal->deliveries.push_back({static_cast<std::uint32_t>(journal->visits.size() - 1), *target});
}

// States at rest are few, since every process in them is at a wait, so they are judged one by one.
void Visitor::find_failure(Set candidates) {
  if (failure || candidates == kEmpty) return;
  Successors next;
  shop_.desk.ask([&] {
    std::ignore = diagram.any_of(candidates, [&](std::span<const Local> tuple) {
      shop_.budget.tick();
      State state;
      {
        const auto guard = shop_.desk.lock();
        state = shop_.layout.join(claim_.shared, tuple);
      }
      shop_.space.expand(state, next);
      if (std::optional<Fault> fault = shop_.space.failure(state, next)) {
        failure = {std::move(state), std::move(*fault)};
      }
      return failure.has_value();
    });
  });
}

}  // namespace walsim::sim
