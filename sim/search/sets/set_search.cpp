#include "sim/search/sets/set_search.hpp"

#include <algorithm>

namespace walsim::sim {
namespace {

constexpr std::size_t kMostJournalBytes = std::size_t{128} << 20U;
constexpr std::uint64_t kVisitsBetweenLooksAhead = 64;

}  // namespace

SetSearch::SetSearch(StateSpace& space, Budget& budget, Survey& survey, Symmetry& symmetry,
                     const Options& options)
    : space_(space),
      budget_(budget),
      survey_(survey),
      order_(survey.order()),
      symmetry_(symmetry),
      options_(options),
      layout_(space, symmetry),
      diagram_(budget),
      moves_(space, budget, layout_, order_, options.fusion),
      images_(diagram_, layout_, moves_),
      exchange_(diagram_, layout_, symmetry),
      vectors_(space.width()),
      archive_(diagram_, vectors_),
      next_collection_(options.least_garbage) {}

std::optional<std::string> SetSearch::run() {
  check_reductions();
  choose_order();
  shared_ = layout_.shared_part(survey_.start());
  const VectorId first = vectors_.find(shared_, fingerprint(shared_), {});
  vectors_[first].waiting = diagram_.prepend(layout_.tuple_of(survey_.start()));
  queue_.push({{}, first, tickets_++});
  while (!queue_.empty() && !failure_ && !is_lucky()) {
    const Turn turn = queue_.top();
    queue_.pop();
    vectors_.load(turn.vector, shared_);
    key_ = order_.key(shared_);
    if (key_ > turn.key) {
      queue_.push({key_, turn.vector, turn.ticket});
      continue;
    }
    if (visit_count_ >= next_look_ahead_) look_ahead();
    images_.focus(shared_);
    while (vectors_[turn.vector].waiting != kEmpty && !failure_) visit(turn.vector);
    tidy();
  }
  if (is_lucky()) return survey_.finding()->property;
  check_reductions();
  return failure_ ? std::optional(failure_->property) : std::nullopt;
}

bool SetSearch::is_lucky() const { return options_.takes_lucky_finds && survey_.finding(); }

void SetSearch::check_reductions() {
  symmetry_.audit();
  if (options_.fusion != nullptr) options_.fusion->review();
}

// The deepest levels hold most of the work, so the cells that they read should change least often.
void SetSearch::choose_order() {
  std::vector<std::uint32_t> depths(space_.automata().cell_count());
  for (const Edge& edge : space_.automata().edges()) {
    const Level level = layout_.place(space_.slot(edge.process)).level;
    for (const Input& input : edge.inputs) {
      if (input.is_choice() || layout_.place(input.cell).level != Layout::kShared) continue;
      depths[input.cell] = std::max(depths[input.cell], level + 1);
    }
  }
  order_.lead_with(depths);
}

// A step that was fused wrongly costs all the work so far, so it had better show early.
void SetSearch::look_ahead() {
  next_look_ahead_ = visit_count_ + kVisitsBetweenLooksAhead;
  survey_.keep_up_with(visit_count_);
  if (options_.fusion != nullptr) options_.fusion->review();
  const double first = order_.rank(layout_.shared_part(survey_.start()));
  const double last = order_.rank(layout_.shared_part(survey_.furthest()));
  const double part =
      std::clamp((key_.back() - first + 1) / std::max(last - first + 1, 1.0), 0.0, 1.0);
  budget_.estimate(order_.share_before(key_, part));
}

void SetSearch::focus(VectorId id) {
  vectors_.load(id, shared_);
  images_.focus(shared_);
}

void SetSearch::visit(VectorId id) {
  budget_.tick();
  ++visit_count_;
  Vectors::Entry& entry = archive_.use(id);
  const Set input = std::exchange(entry.waiting, kEmpty);
  const Set closed = images_.close(input);
  const Set fresh = diagram_.subtract(closed, entry.expanded);
  if (fresh == kEmpty) return;
  entry.expanded = diagram_.unite(entry.expanded, closed);
  if (has_journal_) visits_.push_back({id, input});
  find_failure(images_.maybe_at_rest(fresh));
  for (const Image image : images_.successors(fresh)) {
    if (image.effect == kViolation) {
      find_failure(image.set);
    } else {
      deliver_in_order(id, moves_.effect(image.effect).shared, image.set);
    }
  }
}

void SetSearch::deliver_in_order(VectorId from, std::span<const Write> writes, Set set) {
  const Symmetry::Plan* plan = symmetry_.plan(shared_, writes);
  if (plan == nullptr) return deliver(from, writes, set);
  std::vector<Write> ordered = plan->queues;
  for (const Write write : writes) {
    if (!symmetry_.is_queue(write.cell)) ordered.push_back(write);
  }
  // No step makes this change of a queue, so the order of visits has not heard of it.
  for (const Write write : plan->queues) {
    order_.note_change(write.cell, shared_[write.cell], write.value);
  }
  deliver(from, ordered, exchange_.arrange(set, *plan));
}

void SetSearch::deliver(VectorId from, std::span<const Write> writes, Set set) {
  const VectorId id = vectors_.find(shared_, vectors_[from].print, writes);
  Vectors::Entry& target = archive_.use(id);
  if (diagram_.subtract(set, target.expanded) == kEmpty) return;
  if (target.waiting == kEmpty && id != from) {
    scratch_ = shared_;
    for (const Write write : writes) scratch_[write.cell] = write.value;
    queue_.push({order_.key(scratch_), id, tickets_++});
  }
  target.waiting = diagram_.unite(target.waiting, set);
  if (has_journal_) deliveries_.push_back({static_cast<std::uint32_t>(visits_.size() - 1), id});
}

// States at rest are few, since every process in them is at a wait, so they are judged one by one.
void SetSearch::find_failure(Set candidates) {
  if (failure_ || candidates == kEmpty) return;
  Successors next;
  std::ignore = diagram_.any_of(candidates, [&](std::span<const Local> tuple) {
    budget_.tick();
    failing_ = layout_.join(shared_, tuple);
    space_.expand(failing_, next);
    failure_ = space_.failure(failing_, next);
    return failure_.has_value();
  });
}

void SetSearch::tidy() {
  if (diagram_.bytes() + images_.bytes() < next_collection_) return;
  const std::size_t journal_bytes = diagram_.bytes() + deliveries_.size() * sizeof(Delivery);
  if (journal_bytes > kMostJournalBytes && !options_.keeps_journal && !failure_) {
    has_journal_ = false;
    visits_.clear();
    deliveries_.clear();
  }
  const auto is_behind = [&](VectorId id) {
    vectors_.load(id, scratch_);
    return order_.key(scratch_) < key_;
  };
  archive_.put_away(is_behind, [&](VectorId id) { return orbit(id); });
  diagram_.collect([&](Diagram::RootVisitor keep) {
    for (Visit& visit : visits_) keep(visit.input);
    for (const VectorId id : archive_.unpacked()) {
      keep(vectors_[id].expanded);
      keep(vectors_[id].waiting);
    }
  });
  images_.forget();
  const std::size_t live = diagram_.bytes() + archive_.unpacked().size() * sizeof(Vectors::Entry);
  const std::size_t room = std::min<std::size_t>(live * 2, budget_.most_bytes() / 8);
  next_collection_ = diagram_.bytes() + std::max(room, options_.least_garbage);
}

StateCount SetSearch::orbit(VectorId id) {
  if (symmetry_.members().empty()) return 1;
  State shared;
  vectors_.load(id, shared);
  return symmetry_.orbit(shared);
}

StateCount SetSearch::states() {
  return archive_.states([&](VectorId id) { return orbit(id); });
}

}  // namespace walsim::sim
