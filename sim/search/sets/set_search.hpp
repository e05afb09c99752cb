// The search by sets: vectors of shared cells one by one, and for each its states all at once.
#pragma once

#include <deque>
#include <optional>

#include "sim/search/explicit/finding.hpp"
#include "sim/search/sets/survey.hpp"
#include "sim/search/sets/visitor.hpp"

namespace walsim::sim {

// All that it is given must outlive it. After FusedTooMuch, a new one can go on with the same
// survey, symmetry and fusion.
class SetSearch : Pinned {
 public:
  // What it has made of the automata. The count depends on this.
  struct Guesses {
    Ownership ownership;
    std::optional<Readers> readers{};
  };

  struct Options {
    Fusion* fusion = nullptr;
    std::optional<Guesses> guesses{};        // of an earlier search, in place of its own
    bool takes_lucky_finds = false;          // a failing run of the survey ends the search
    std::size_t least_garbage = 32U << 20U;  // bytes between two collections
    // All its other measures of work follow from this.
    std::uint64_t large_work = SearchOptions().large_work;
  };

  // It starts where `survey` does.
  SetSearch(StateSpace& space, Budget& budget, Survey& survey, Symmetry& symmetry,
            const Options& options);

  // Goes on until it has ended, and says so, or until Visitor::work() has reached `until`. Throws
  // OutOfBudget, and NotAlike or FusedTooMuch if a reduction was wrong.
  bool run(std::uint64_t until = UINT64_MAX);

  // The property that some state violates, if there is one.
  [[nodiscard]] std::optional<std::string> violated() const;

  // A run to that failure, of no particular length. Empty if the search has been scaled up.
  std::optional<Finding> walk_back();

  // Gives up the journal, and with it walk_back(). With `loosens`, keeps any readers as independent
  // sets, and says whether there are some. For that, or for more threads, it starts again.
  bool scale_up(unsigned threads, bool loosens);

  StateCount states();

  [[nodiscard]] const Guesses& guesses() const { return guesses_; }

  // Whether to take the states one by one would have been much less work so far.
  bool has_small_sets();

  // For those who want to know where the time goes.
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] Vectors& vectors() { return visitors_.front().frontier.vectors(); }
  [[nodiscard]] std::uint64_t visit_count() const { return visitors_.front().visits; }

 private:
  void choose_order();
  Visitor& add_visitor();
  void start();
  void run_region_after_region(std::size_t thread);
  void look_ahead();
  [[nodiscard]] bool is_lucky() const;
  [[nodiscard]] const FailingState* failure() const;
  void check_reductions();

  Survey& survey_;
  Options options_;
  Desk desk_;
  Guesses guesses_;
  Layout layout_;
  Workshop shop_;
  const Readers* readers_ = nullptr;
  std::optional<Regions> regions_;
  std::deque<Visitor> visitors_;
  std::uint64_t next_look_ahead_ = 0;
};

}  // namespace walsim::sim
