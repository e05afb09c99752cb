#include "sim/search/sets/set_search.hpp"

#include <algorithm>
#include <set>

#include "sim/search/sets/walk_back.hpp"

namespace walsim::sim {
namespace {

constexpr std::uint64_t kVisitsBetweenLooksAhead = 64;

// In the units of Visitor::work(), twice that of one process from one state, breadth-first.
constexpr double kWorkOfAStep = 10;

// Options::large_work is divided by these: for a visitor's patience, for its work between two
// exchanges with other threads, and for the least number of vectors that threads share.
constexpr std::uint64_t kPatienceParts = 25;
constexpr std::uint64_t kExchangeParts = 50;
constexpr std::uint64_t kSharingParts = 100'000;

}  // namespace

SetSearch::SetSearch(StateSpace& space, Budget& budget, Survey& survey, Symmetry& symmetry,
                     const Options& options)
    : survey_(survey),
      options_(options),
      guesses_(options.guesses ? *options.guesses
                               : Guesses{guess_owners(space.automata(), symmetry)}),
      layout_(space, guesses_.ownership),
      shop_{space, budget, layout_, survey.order(), symmetry, options.fusion, desk_} {
  check_reductions();
  choose_order();
  add_visitor().journal.emplace();
  start();
}

Visitor& SetSearch::add_visitor() {
  return visitors_.emplace_back(
      shop_, Visitor::Options{regions_ ? &*regions_ : nullptr, readers_, options_.least_garbage,
                              options_.large_work / kPatienceParts + 1});
}

void SetSearch::start() {
  Visitor& first = visitors_.front();
  const State shared = layout_.shared_part(survey_.start());
  first.frontier.deliver(shared, fingerprint(shared), {},
                         first.diagram.prepend(layout_.tuple_of(survey_.start())));
  if (regions_) first.frontier.exchange(0);
}

bool SetSearch::run(std::uint64_t until) {
  Visitor& first = visitors_.front();
  if (regions_) {
    desk_.share(visitors_.size(), [&](std::size_t thread) { run_region_after_region(thread); });
  }
  while (!first.frontier.empty() && failure() == nullptr && !is_lucky()) {
    if (first.work() >= until) return false;
    look_ahead();
    if (!is_lucky()) first.visit_next();
  }
  if (!is_lucky()) check_reductions();
  return true;
}

void SetSearch::run_region_after_region(std::size_t thread) {
  std::optional<Allowance::Share> limits;
  if (thread != 0) limits.emplace(shop_.budget.allowance());
  Visitor& visitor = visitors_[thread];
  while (!desk_.is_closing()) {
    visitor.frontier.exchange(thread);
    if (regions_->are_exhausted()) return;
    if (visitor.frontier.empty()) desk_.idle();
    const std::uint64_t until = visitor.work() + options_.large_work / kExchangeParts + 1;
    while (!visitor.frontier.empty() && visitor.work() < until) {
      if (thread == 0) look_ahead();
      visitor.visit_next();
      if (visitor.failure || (thread == 0 && is_lucky())) return;
    }
  }
}

std::optional<std::string> SetSearch::violated() const {
  if (is_lucky()) return survey_.finding()->property;
  return failure() != nullptr ? std::optional(failure()->fault.property) : std::nullopt;
}

std::optional<Finding> SetSearch::walk_back() {
  if (is_lucky()) return survey_.finding();
  Visitor& first = visitors_.front();
  return first.journal && first.failure ? std::optional(run_to_failure(shop_, first))
                                        : std::nullopt;
}

bool SetSearch::scale_up(unsigned threads, bool loosens) {
  visitors_.front().journal.reset();
  if (loosens && !guesses_.readers) guesses_.readers.emplace(shop_.space.automata(), layout_);
  if (loosens && !guesses_.readers->empty()) readers_ = &*guesses_.readers;
  if (threads > 1 && vectors().all().size() >= options_.large_work / kSharingParts)
    regions_.emplace(shop_.order, threads, vectors(), visitors_.front().frontier.changes());
  if (readers_ == nullptr && !regions_) return false;
  visitors_.clear();
  while (visitors_.size() < (regions_ ? threads : 1)) add_visitor();
  next_look_ahead_ = 0;
  start();
  return readers_ != nullptr;
}

// While the others are at work, the first thread's share stands for theirs.
StateCount SetSearch::states() {
  StateCount sum = 0;
  for (Visitor& visitor : visitors_)
    add_states(sum, (desk_.is_shared() ? visitors_.front() : visitor).frontier.states());
  return sum;
}

// Fusion hides states, for each process about as many as it hides nodes.
bool SetSearch::has_small_sets() {
  auto unfused = static_cast<double>(states());
  for (Level level = 0; level < layout_.levels() && options_.fusion != nullptr; ++level) {
    std::set<NodeId> shown;
    for (Local local = 0; local < layout_.locals(level); ++local)
      shown.insert(layout_.parts(level, local)[0]);
    const std::size_t nodes = shop_.space.automata().nodes(layout_.process(level)).size();
    unfused *= static_cast<double>(nodes) / static_cast<double>(shown.size());
  }
  return unfused * layout_.levels() * kWorkOfAStep < static_cast<double>(visitors_.front().work());
}

bool SetSearch::is_lucky() const { return options_.takes_lucky_finds && survey_.finding(); }

const FailingState* SetSearch::failure() const {
  for (const Visitor& visitor : visitors_) {
    if (visitor.failure) return &*visitor.failure;
  }
  return nullptr;
}

void SetSearch::check_reductions() {
  shop_.symmetry.audit();
  if (options_.fusion != nullptr) options_.fusion->review();
}

// The deepest levels hold most of the work, so the cells that they read should change least often.
void SetSearch::choose_order() {
  std::vector<std::uint32_t> depths(shop_.space.automata().cell_count());
  for (const Edge& edge : shop_.space.automata().edges()) {
    const Level level = layout_.place(shop_.space.slot(edge.process)).level;
    for (const Input& input : edge.inputs) {
      if (input.is_choice() || layout_.place(input.cell).level != Layout::kShared) continue;
      depths[input.cell] = std::max(depths[input.cell], level + 1);
    }
  }
  shop_.order.lead_with(depths);
}

// A step that was fused wrongly costs all the work so far, so it had better show early.
void SetSearch::look_ahead() {
  if (visit_count() < next_look_ahead_) return;
  next_look_ahead_ = visit_count() + kVisitsBetweenLooksAhead;
  survey_.keep_up_with(visit_count(), [this] { desk_.serve(); });
  if (options_.fusion != nullptr) options_.fusion->review();
  const ValueOrder& ranks = shop_.order.ranks();
  const ValueOrder::Key& key = visitors_.front().frontier.latest_key();
  const double first = ranks.rank(layout_.shared_part(survey_.start()));
  const double last = ranks.rank(layout_.shared_part(survey_.furthest()));
  const double part =
      std::clamp((key.back() - first + 1) / std::max(last - first + 1, 1.0), 0.0, 1.0);
  shop_.budget.estimate(ranks.share_before(key, part));
}

}  // namespace walsim::sim
