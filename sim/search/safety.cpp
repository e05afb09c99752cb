#include "sim/search/safety.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>

#include "sim/base/errors.hpp"
#include "sim/search/audit.hpp"
#include "sim/search/difference.hpp"
#include "sim/search/explicit/breadth_first.hpp"
#include "sim/search/proof/merges.hpp"
#include "sim/search/sets/set_search.hpp"

namespace walsim::sim {
namespace {

constexpr std::size_t kManyOutcomes = 1000;

// Empty unless one step has so many outcomes that nothing else matters.
std::string too_many_choices(const Automata& automata) {
  for (const ProcessId id : automata.system().processes()) {
    for (const Node& node : automata.nodes(id)) {
      if (node.edges.size() < kManyOutcomes || node.edges.back()->move().choices.empty()) continue;
      return fmt::format("try fewer choices for {}, one of whose steps has at least {} outcomes",
                         automata.system().name(id), node.edges.size());
    }
  }
  return {};
}

// The process with the most nodes has the most work, and its states multiply all the others'.
std::string what_to_shrink(const Automata& automata, const SearchOptions& options) {
  const auto processes = automata.system().processes();
  if (processes.empty()) return {};
  if (std::string advice = too_many_choices(automata); !advice.empty()) return advice;
  const ProcessId largest = *std::ranges::max_element(
      processes, {}, [&](ProcessId id) { return automata.nodes(id).size(); });
  if (processes.size() == 1) return "try less work for " + automata.system().name(largest);
  const char* other_search = options.max_preemptions             ? "a lower bound on preemptions"
                             : options.strategy == Strategy::bfs ? "the search by sets"
                             : options.reduce                    ? "a bound on preemptions"
                                                                 : "reductions";
  return fmt::format(
      "try fewer than {} processes, less work for {} (the largest, with {} states of its own), or "
      "{}",
      processes.size(), automata.system().name(largest), automata.nodes(largest).size(),
      other_search);
}

class Search {
 public:
  Search(const Builder& build, const SearchOptions& options, Budget& budget, bool use_symmetry)
      : build_(build),
        options_(options),
        budget_(budget),
        use_symmetry_(use_symmetry),
        automata_(build),
        space_(automata_, budget_, options.max_preemptions),
        start_(space_.initial()) {}

  SearchResult run() {
    result_.why_incomplete = why_cut_short([&] {
      try {
        explore();
      } catch (const NotAlike&) {
        check_limits();  // whatever ends a test of likeness comes out as this
        throw;
      }
      audit();
      answer_inquiry();
      result_.outcome = Outcome::holds;
    });
    if (finding_) {
      report(*finding_);
    } else if (result_.outcome == Outcome::holds) {
      result_.goals_missed = automata_.goals_missed();
    } else if (!violated_without_trace_.empty()) {
      result_.why_incomplete += " while tracing a violation of " + violated_without_trace_;
    } else if (limit_met() != Limit::interrupt) {
      result_.why_incomplete += "; " + what_to_shrink(automata_, options_);
    }
    return result_;
  }

 private:
  void explore() {
    const bool by_sets = options_.strategy != Strategy::bfs && !options_.max_preemptions;
    budget_.on_trouble([this] { return what_to_shrink(automata_, options_); });
    if (fails_on_the_way_to_the_start()) return;

    budget_.enter("auditing the automata");
    std::optional<Finding> met = audit_walks(build_, space_, budget_, options_.prefix);
    if (!options_.max_preemptions && options_.strategy != Strategy::sets) finding_ = std::move(met);
    if (by_sets && !finding_) search_by_sets();
    if (finding_) {
      budget_.enter("shrinking the trace");
      shrink(*finding_, space_, budget_, start_);
    }
    if (!by_sets || finding_) search_breadth_first(by_sets);
    if (finding_ && complete_deadlock(*finding_, space_, budget_, start_)) result_.shortest = false;
  }

  void audit() {
    budget_.enter("proving the merges");
    std::vector<std::string> doubts = audit_merges(automata_, budget_);
    if (!is_symmetry_proved_) {
      doubts.emplace_back("that alike processes can trade places was only sampled");
    }
    if (!doubts.empty() && !finding_) {
      budget_.enter("making direct runs");
      finding_ = audit_walks(build_, space_, budget_, options_.prefix, Walks::thorough);
    }
    result_.doubts = std::move(doubts);
  }

  void answer_inquiry() {
    budget_.enter("looking for settings without effect");
    Answers answers;
    for (const auto& question : options_.inquiry) {
      const auto* patch = std::get_if<PatchKey>(&question);
      answers.push_back(patch != nullptr
                            ? has_run(automata_.system(), *patch)
                            : behaves_differently(automata_, std::get<Builder>(question)));
    }
    result_.answers = std::move(answers);
  }

  bool fails_on_the_way_to_the_start() {
    std::optional<Violation> violation = automata_.failure_at_start();
    for (auto move = options_.prefix.begin(); move != options_.prefix.end() && !violation; ++move) {
      const Edge* step = space_.take(start_, *move);
      if (step == nullptr) {
        throw InputError(fmt::format("{} cannot take step {} of the schedule to search from",
                                     automata_.system().name(move->process), prefix_.size() + 1));
      }
      prefix_.push_back(step);
      violation = step->violation;
    }
    if (violation) finding_ = Finding{violation->property, {}};
    result_.shortest = violation.has_value();
    return violation.has_value();
  }

  // Runs one of the searches, and keeps its count however that ends.
  void counting(std::string phase, const std::function<StateCount()>& count,
                FunctionRef<void()> search) {
    const auto keep_count = [&] {
      budget_.enter({});
      if (result_.states == 0) result_.states = count();
    };
    budget_.enter(std::move(phase), count);
    try {
      search();
    } catch (...) {
      keep_count();
      throw;
    }
    keep_count();
  }

  void search_by_sets() {
    Symmetry symmetry(space_, budget_, use_symmetry_ && prefix_.empty());
    std::optional<Fusion> fusion;
    if (options_.reduce) fusion.emplace(space_, symmetry);
    Survey survey(space_, budget_, start_);
    for (bool done = false; !done;) {
      try {
        done = try_by_sets(survey, symmetry, fusion ? &*fusion : nullptr);
      } catch (const FusedTooMuch&) {
        result_.states = 0;
      }
    }
    if (finding_) return;
    budget_.enter("proving the symmetry");
    is_symmetry_proved_ = symmetry.prove();
  }

  // False if there is a violation, but the journal that would lead to it was given up.
  bool try_by_sets(Survey& survey, Symmetry& symmetry, Fusion* fusion) {
    const bool keep_journal = !violated_without_trace_.empty();
    SetSearch sets(space_, budget_, survey, symmetry,
                   {.fusion = fusion,
                    .keeps_journal = keep_journal,
                    .takes_lucky_finds = options_.strategy == Strategy::automatic});
    std::optional<std::string> violated;
    counting(
        keep_journal ? "searching again for the trace" : "searching by sets",
        [&] { return sets.states(); }, [&] { violated = sets.run(); });
    if (!violated) return true;
    violated_without_trace_ = *violated;
    budget_.enter("tracing the violation");
    const Overtime overtime;
    finding_ = sets.walk_back();
    return finding_.has_value();
  }

  void search_breadth_first(bool only_for_the_trace) {
    malloc_trim(0);
    if (only_for_the_trace) budget_.on_trouble({});
    BreadthFirst bfs(space_, budget_, options_.threads);
    std::optional<BreadthFirst::Errand> errand;
    if (finding_ && only_for_the_trace)
      errand = {finding_->path.size(), options_.most_states_for_shortest};
    std::optional<Finding> shortest;
    try {
      counting(
          only_for_the_trace ? "looking for a shortest trace" : "searching breadth-first",
          [&] { return bfs.states(); }, [&] { shortest = bfs.run(start_, errand); });
    } catch (const BreadthFirst::TooManyStates&) {
      return;
    }
    if (!shortest) return;
    finding_ = std::move(shortest);
    result_.shortest = !options_.max_preemptions;
  }

  void report(Finding finding) {
    finding.path.insert(finding.path.begin(), prefix_.begin(), prefix_.end());
    const Overtime overtime;
    result_.why_incomplete =
        why_cut_short([&] { result_.violation = confirm(build_, automata_, finding); });
    if (!result_.violation) {
      result_.outcome = Outcome::incomplete;
      result_.why_incomplete += " while confirming a violation of " + finding.property;
      return;
    }
    result_.schedule = schedule_of(finding.path);
    result_.outcome = Outcome::violated;
  }

  const Builder& build_;
  const SearchOptions& options_;
  Budget& budget_;
  bool use_symmetry_;
  bool is_symmetry_proved_ = true;
  Automata automata_;
  StateSpace space_;
  State start_;
  Path prefix_;
  std::optional<Finding> finding_;  // from start_
  std::string violated_without_trace_;
  SearchResult result_;
};

}  // namespace

SearchResult search_safety(const Builder& build, const SearchOptions& options) {
  if (options.max_preemptions && options.strategy == Strategy::sets) {
    throw InputError("the search by sets cannot bound preemptions; use the breadth-first search");
  }
  Budget budget(options);
  SearchResult result;
  const std::string why_not_begun = why_cut_short([&] {
    try {
      result = Search(build, options, budget, options.reduce).run();
    } catch (const NotAlike&) {
      budget.on_trouble({});
      result = Search(build, options, budget, false).run();
    }
  });
  if (!why_not_begun.empty()) result.why_incomplete = why_not_begun;
  return result;
}

}  // namespace walsim::sim
