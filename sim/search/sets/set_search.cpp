#include "sim/search/sets/set_search.hpp"

#include <algorithm>
#include <set>

#include "sim/search/sets/walk_back.hpp"

namespace walsim::sim {
namespace {

constexpr std::uint64_t kVisitsBetweenLooksAhead = 64;

// In the units of Diagram::work(), which take about 10 ns.
constexpr std::uint64_t kWorkOfAVisit = 400;
constexpr std::uint64_t kWorkOfACompilation = 150;
constexpr double kWorkOfAStep = 10;  // twice that of one process from one state, breadth-first

}  // namespace

SetSearch::SetSearch(StateSpace& space, Budget& budget, Survey& survey, Symmetry& symmetry,
                     const Options& options)
    : survey_(survey),
      options_(options),
      layout_(space, symmetry),
      shop_{space, budget, layout_, survey.order(), symmetry, options.fusion, desk_},
      nodes_(budget),
      frontier_(shop_),
      next_collection_(options.least_garbage) {
  check_reductions();
  choose_order();
  Diagram& diagram = visitors_.emplace_back(shop_, nodes_, frontier_, &budget).diagram;
  const State shared = layout_.shared_part(survey_.start());
  frontier_.deliver(diagram, {.print = fingerprint(shared), .shared = shared}, {},
                    diagram.prepend(layout_.tuple_of(survey_.start())));
}

bool SetSearch::run(std::uint64_t until) {
  while (failure() == nullptr && !is_lucky() && !frontier_.is_exhausted()) {
    if (work() >= until) return false;
    desk_.share(visitors_.size(), [&](std::size_t thread) { visit_until_pause(thread, until); });
    tidy();
  }
  if (getenv("V"))
    for (auto& v : visitors_)
      fprintf(stderr, "[compiles %lu work %luM] ", v.moves.compilations(),
              v.diagram.work() / 1000000);
  if (!is_lucky()) check_reductions();
  return true;
}

void SetSearch::visit_until_pause(std::size_t thread, std::uint64_t until) {
  std::optional<Allowance::Share> limits;
  if (thread != 0) limits.emplace(shop_.budget.allowance());
  Visitor& visitor = visitors_[thread];
  do {
    if (thread == 0 && visits_to_look_ahead_-- == 0) look_ahead();
    if (thread == 0 && (is_lucky() || (until != UINT64_MAX && work() >= until))) return;
    while (!visitor.visit_next(journal_ ? &*journal_ : nullptr)) {
      if (desk_.is_closing() || frontier_.is_exhausted()) return;
      desk_.idle();
    }
  } while (!desk_.is_closing() && !visitor.failure &&
           nodes_.bytes() + visitor.images.bytes() * visitors_.size() < next_collection_);
}

std::optional<std::string> SetSearch::violated() const {
  if (is_lucky()) return survey_.finding()->property;
  return failure() != nullptr ? std::optional(failure()->fault.property) : std::nullopt;
}

std::optional<Finding> SetSearch::walk_back() {
  if (is_lucky()) return survey_.finding();
  if (!journal_ || failure() == nullptr) return std::nullopt;
  return run_to_failure(shop_, frontier_.vectors(), visitors_.front(), *journal_);
}

void SetSearch::scale_up(unsigned threads) {
  journal_.reset();
  if (threads > 1) nodes_.expect_threads();
  while (visitors_.size() < threads) visitors_.emplace_back(shop_, nodes_, frontier_, nullptr);
}

bool SetSearch::loosen() {
  if (readers_.emplace(shop_.space.automata(), layout_).empty()) return false;
  for (Visitor& visitor : visitors_) visitor.loosen(*readers_);
  return true;
}

std::uint64_t SetSearch::work() const {
  const Visitor& first = visitors_.front();
  return first.diagram.work() + first.moves.compilations() * kWorkOfACompilation +
         visit_count() * kWorkOfAVisit;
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
  if (getenv("V"))
    fprintf(stderr, "thin? %g %g work %lu ratio %g\n", double(states()), unfused, work(),
            double(work()) / unfused / layout_.levels());
  return unfused * layout_.levels() * kWorkOfAStep < static_cast<double>(work());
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
  visits_to_look_ahead_ = kVisitsBetweenLooksAhead;
  survey_.keep_up_with(visit_count());
  if (options_.fusion != nullptr) options_.fusion->review();
  const auto guard = desk_.lock();
  const VisitOrder& order = shop_.order;
  const VisitOrder::Key& key = frontier_.latest_key();
  const double first = order.rank(layout_.shared_part(survey_.start()));
  const double last = order.rank(layout_.shared_part(survey_.furthest()));
  const double part =
      std::clamp((key.back() - first + 1) / std::max(last - first + 1, 1.0), 0.0, 1.0);
  shop_.budget.estimate(order.share_before(key, part));
}

void SetSearch::tidy() {
  std::size_t bytes = nodes_.bytes();
  for (const Visitor& visitor : visitors_) bytes += visitor.images.bytes() * visitors_.size();
  if (bytes < next_collection_ || failure() != nullptr) return;
  const std::size_t unpacked = frontier_.put_away(visitors_.front().diagram);
  nodes_.collect([&](Nodes::RootVisitor keep) {
    frontier_.for_each_root(keep);
    if (!journal_) return;
    for (Journal::Visit& visit : journal_->visits) {
      keep(visit.input);
      keep(visit.closed);
    }
  });
  for (Visitor& visitor : visitors_) visitor.forget();
  const std::size_t live = nodes_.bytes() + unpacked * sizeof(Vectors::Entry);
  const std::size_t room = std::min<std::size_t>(live * 2, shop_.budget.most_bytes() / 8);
  next_collection_ = nodes_.bytes() + std::max(room, options_.least_garbage);
}

}  // namespace walsim::sim
