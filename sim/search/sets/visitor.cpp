#include "sim/search/sets/visitor.hpp"

#include <algorithm>

namespace walsim::sim {
namespace {

// In the units of Diagram::work(), which take about 10 ns.
constexpr std::uint64_t kWorkOfAVisit = 400;
constexpr std::uint64_t kWorkOfACompilation = 150;

}  // namespace

Visitor::Visitor(const Workshop& shop, const Options& options)
    : diagram(shop.budget, shop.desk),
      moves(shop),
      images(shop, diagram, moves),
      frontier(shop, diagram, options.regions),
      shop_(shop),
      exchange_(shop, diagram),
      options_(options),
      next_collection_(options.least_garbage) {
  if (options.readers != nullptr) loosening_.emplace(*options.readers, diagram, moves);
}

std::uint64_t Visitor::work() const {
  return diagram.work() + moves.compilations() * kWorkOfACompilation + visits * kWorkOfAVisit;
}

void Visitor::visit_next() {
  const std::optional<VectorId> id = frontier.next(shared_);
  if (!id) return;
  ++visits;
  Vectors::Entry& entry = frontier.use(*id);
  Set input = std::exchange(entry.waiting, kEmpty);
  if (loosening_) input = diagram.unite(input, entry.expanded);
  while (!expand(*id, input)) continue;
  if (!failure && diagram.nodes().bytes() + images.bytes() >= next_collection_) tidy();
}

// Closed under loosening too, or the count would depend on the order of visits.
Set Visitor::close(Set set) {
  const std::uint64_t limit = diagram.work() + options_.patience;
  if (!loosening_) return images.close(set, limit);
  for (Set loose = loosening_->loosen(set);;) {
    const Set closed = images.close(loose, limit);
    if (closed == loose || images.was_cut_short()) return closed;
    loose = loosening_->loosen(closed);
    if (loose == closed) return closed;
  }
}

// False if it has learned something that calls for another try.
bool Visitor::expand(VectorId id, Set input) {
  Set& expanded = frontier.use(id).expanded;
  images.focus(shared_);
  const Set closed = close(input);
  const Set fresh = diagram.subtract(closed, expanded);
  const Set at_rest = images.at_rest(fresh);
  const std::span<const Image> successors = images.successors(fresh);
  if (images.is_outdated()) return false;

  if (journal) journal->visits.push_back({id, input, closed});
  if (images.was_cut_short()) {
    options_.patience *= 2;
    deliver(id, {}, closed);
  } else {
    expanded = loosening_ ? closed : diagram.unite(expanded, closed);
  }
  find_failure(at_rest);
  for (const Image image : successors) {
    if (image.effect == kViolation) {
      find_failure(image.set);
    } else {
      deliver_in_order(id, moves.effect(image.effect).shared, image.set);
    }
  }
  return true;
}

void Visitor::deliver_in_order(VectorId from, std::span<const Write> writes, Set set) {
  Symmetry& symmetry = shop_.symmetry;
  const auto is_queue = [&](Write write) { return symmetry.is_queue(write.cell); };
  if (std::ranges::none_of(writes, is_queue)) return deliver(from, writes, set);
  const Symmetry::Plan* plan = nullptr;
  shop_.desk.ask([&] {
    plan = symmetry.plan(shared_, writes);
    // No step makes this change of a queue, so the order of visits has not heard of it.
    for (const Write write : plan->queues) {
      shop_.order.note_change(write.cell, shared_[write.cell], write.value);
    }
  });
  std::vector<Write> ordered = plan->queues;
  std::ranges::remove_copy_if(writes, std::back_inserter(ordered), is_queue);
  deliver(from, ordered, exchange_.arrange(set, *plan));
}

void Visitor::deliver(VectorId from, std::span<const Write> writes, Set set) {
  const std::optional<VectorId> target =
      frontier.deliver(shared_, frontier.vectors()[from].print, writes, set);
  if (!target || !journal) return;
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
        state = shop_.layout.join(shared_, tuple);
      }
      shop_.space.expand(state, next);
      if (std::optional<Fault> fault = shop_.space.failure(state, next)) {
        failure = {std::move(state), std::move(*fault)};
      }
      return failure.has_value();
    });
  });
}

void Visitor::tidy() {
  const std::span<const VectorId> unpacked = frontier.put_away();
  // No other thread is served meanwhile: its errand could count the states while the roots move.
  diagram.collect([&](Nodes::RootVisitor keep) {
    for (const VectorId id : unpacked) {
      keep(frontier.vectors()[id].expanded);
      keep(frontier.vectors()[id].waiting);
    }
    if (!journal) return;
    for (Journal::Visit& visit : journal->visits) {
      keep(visit.input);
      keep(visit.closed);
    }
  });
  images.forget();
  const std::size_t live = diagram.nodes().bytes() + unpacked.size() * sizeof(Vectors::Entry);
  const std::size_t room = std::min<std::size_t>(live * 2, shop_.budget.most_bytes() / 8);
  next_collection_ = diagram.nodes().bytes() + std::max(room, options_.least_garbage);
}

}  // namespace walsim::sim
