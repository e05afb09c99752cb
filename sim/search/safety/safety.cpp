#include "sim/search/safety/safety.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include "sim/base/errors.hpp"
#include "sim/search/explicit/breadth_first.hpp"
#include "sim/search/proof/merges.hpp"
#include "sim/search/safety/advice.hpp"
#include "sim/search/safety/audit.hpp"
#include "sim/search/safety/difference.hpp"
#include "sim/search/sets/set_search.hpp"

namespace walsim::sim {
namespace {

// What a search may try. If that goes wrong, a new search does without it.
struct Shortcuts {
  bool symmetry;
  bool loosening;
  bool scaling_up;  // which gives up the journal
};

// A search has met a failure to which it has no run, or has passed on what may be false grounds.
struct NeedsCloserLook : std::exception {
  explicit NeedsCloserLook(Shortcuts fewer, std::string failed = {})
      : shortcuts(fewer), property(std::move(failed)) {}
  Shortcuts shortcuts;
  std::string property;
};

// One attempt with one set of shortcuts, on automata of its own.
class Search {
 public:
  Search(const Builder& build, const SearchOptions& options, Budget& budget, Shortcuts shortcuts)
      : build_(build),
        options_(options),
        budget_(budget),
        shortcuts_(shortcuts),
        automata_(build),
        space_(automata_, budget_, options.max_preemptions),
        start_(space_.initial()) {}

  // `known_failure` is a property that an earlier search has found violated.
  SearchResult run(const std::string& known_failure, const Inspection& inspect) {
    violated_without_trace_ = known_failure;
    result_.why_incomplete = why_cut_short([&] {
      try {
        explore();
        audit();
        answer_inquiry();
        if (inspect && !finding_ && is_symmetry_proved_) inspect(automata_, result_.states);
      } catch (const NeedsCloserLook&) {
        throw;
      } catch (const std::bad_alloc&) {
        throw;
      } catch (const OutOfBudget& met) {
        if (exact_answers_ && met.limit == Limit::size) throw NeedsCloserLook(without_loosening());
        throw;
      } catch (const std::exception&) {
        check_limits();  // whatever ends a test of likeness comes out as NotAlike
        // A process can make anything of values that it would never meet.
        if (exact_answers_) throw NeedsCloserLook(without_loosening());
        throw;
      }
      result_.outcome = Outcome::holds;
    });
    if (result_.states == kCountless) result_.is_count_exact = false;
    if (finding_) {
      report(*finding_);
    } else if (result_.outcome == Outcome::holds) {
      result_.goals_missed = automata_.goals_missed();
    } else if (!violated_without_trace_.empty()) {
      result_.why_incomplete += " while tracing a violation of " + violated_without_trace_;
    } else if (options_.advises_if_cut_short && limit_met() != Limit::interrupt) {
      result_.why_incomplete += "; " + what_to_shrink(automata_, options_);
    }
    return result_;
  }

 private:
  void explore() {
    bool by_sets = options_.strategy != Strategy::bfs && !options_.max_preemptions;
    budget_.on_trouble([this] { return what_to_shrink(automata_, options_); });
    if (fails_on_the_way_to_the_start()) return;

    budget_.enter("auditing the automata");
    std::optional<Finding> met = audit_walks(build_, space_, budget_, options_.prefix);
    if (!options_.max_preemptions && options_.strategy != Strategy::sets) finding_ = std::move(met);
    if (by_sets && !finding_) by_sets = search_by_sets();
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

  [[nodiscard]] Shortcuts without_loosening() const { return {shortcuts_.symmetry, false, true}; }

  // A yes in `known` stands.
  Answers answers_beside(const std::optional<Answers>& known) {
    Answers answers;
    for (const auto& question : options_.inquiry) {
      const auto* patch = std::get_if<PatchKey>(&question);
      answers.push_back((known && known->at(answers.size()) != 0) ||
                        (patch != nullptr
                             ? has_run(automata_.system(), *patch)
                             : behaves_differently(automata_, std::get<Builder>(question))));
    }
    return answers;
  }

  // A patch that has run only since the readers were loosened may not run at all.
  void answer_inquiry() {
    budget_.enter("looking for settings without effect");
    Answers answers = answers_beside(exact_answers_);
    if (exact_answers_ && answers != exact_answers_ && !finding_)
      throw NeedsCloserLook(without_loosening());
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

  // False if it leaves the work to the breadth-first search.
  bool search_by_sets() {
    Symmetry symmetry(space_, budget_, shortcuts_.symmetry && prefix_.empty());
    std::optional<Fusion> fusion;
    if (options_.reduce) fusion.emplace(space_, symmetry);
    Survey survey(space_, budget_, start_);
    for (;;) {
      try {
        if (!try_by_sets(survey, symmetry, fusion ? &*fusion : nullptr)) return false;
        break;
      } catch (const FusedTooMuch&) {
        result_.states = 0;
      }
    }
    if (finding_) return true;
    budget_.enter("proving the symmetry");
    is_symmetry_proved_ = symmetry.prove();
    return true;
  }

  bool try_by_sets(Survey& survey, Symmetry& symmetry, Fusion* fusion) {
    const bool is_automatic = options_.strategy == Strategy::automatic;
    SetSearch sets(space_, budget_, survey, symmetry,
                   {.fusion = fusion,
                    .guesses = guesses_,
                    .takes_lucky_finds = is_automatic,
                    .large_work = options_.large_work});
    bool gives_way = false;
    const auto search = [&] {
      // The images of a false symmetry would mislead the breadth-first search.
      const bool may_give_way = is_automatic && symmetry.members().empty() && !exact_answers_;
      gives_way = !sets.run(options_.large_work / 4) && may_give_way && sets.has_small_sets();
      if (gives_way || sets.run(options_.large_work)) return;
      if (shortcuts_.scaling_up) scale_up(sets);
      sets.run();
    };
    const auto count = [&] { return gives_way || sets.visit_count() == 0 ? 0 : sets.states(); };
    counting("searching by sets", count, search);
    if (const std::optional<std::string> violated = sets.violated()) trace(sets, survey, *violated);
    return !gives_way;
  }

  // An event that must happen could seem to, in a state that no run reaches.
  void scale_up(SetSearch& sets) {
    const bool may_loosen = guesses_ ? guesses_->readers.has_value()
                                     : shortcuts_.loosening && automata_.goals_missed().empty();
    const bool is_loose = sets.scale_up(options_.threads, may_loosen);
    guesses_ = sets.guesses();
    if (!is_loose) return;
    if (!exact_answers_) exact_answers_ = answers_beside({});
    result_.is_count_exact = false;
  }

  void trace(SetSearch& sets, Survey& survey, const std::string& violated) {
    if (!exact_answers_) violated_without_trace_ = violated;
    budget_.enter("tracing the violation");
    {
      const Overtime overtime;
      finding_ = sets.walk_back();
    }
    if (finding_) return;
    // Whether the survey or a thread gets there first must not decide the trace.
    if (options_.strategy == Strategy::automatic) {
      survey.finish();
      finding_ = survey.finding();
    }
    if (finding_) return;
    if (exact_answers_) throw NeedsCloserLook(without_loosening());
    throw NeedsCloserLook({shortcuts_.symmetry, false, false}, violated);
  }

  void search_breadth_first(bool only_for_the_trace) {
    malloc_trim(0);
    if (only_for_the_trace) budget_.on_trouble({});
    BreadthFirst bfs(space_, budget_, options_.threads);
    std::optional<BreadthFirst::KnownViolation> known;
    if (finding_ && only_for_the_trace)
      known = {finding_->path.size(), options_.most_states_for_shortest};
    std::optional<Finding> shortest;
    try {
      counting(
          only_for_the_trace ? "looking for a shortest trace" : "searching breadth-first",
          [&] { return bfs.states(); }, [&] { shortest = bfs.run(start_, known); });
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
  Shortcuts shortcuts_;
  bool is_symmetry_proved_ = true;
  Automata automata_;
  StateSpace space_;
  State start_;
  Path prefix_;
  std::optional<Finding> finding_;  // from start_
  std::string violated_without_trace_;
  std::optional<SetSearch::Guesses> guesses_;  // from before threads made learning a matter of luck
  std::optional<Answers> exact_answers_;       // from before readers became independent sets
  SearchResult result_;
};

}  // namespace

SearchResult search_safety(const Builder& build, const SearchOptions& options,
                           const Inspection& inspect) {
  if (options.max_preemptions && options.strategy == Strategy::sets) {
    throw InputError("the search by sets cannot bound preemptions; use the breadth-first search");
  }
  Budget budget(options);
  SearchResult result;
  const std::string why_not_begun = why_cut_short([&] {
    std::string known_failure;
    for (Shortcuts shortcuts{options.reduce, options.reduce && !inspect, true};;
         budget.on_trouble({})) {
      try {
        result = Search(build, options, budget, shortcuts).run(known_failure, inspect);
        return;
      } catch (const NotAlike&) {
        shortcuts.symmetry = false;
        known_failure.clear();
      } catch (const NeedsCloserLook& need) {
        shortcuts = need.shortcuts;
        known_failure = need.property;
      }
    }
  });
  if (!why_not_begun.empty()) result.why_incomplete = why_not_begun;
  return result;
}

}  // namespace walsim::sim
