// The search by sets: vectors of shared cells one by one, and for each its states all at once.
#pragma once

#include <deque>
#include <optional>

#include "sim/search/explicit/finding.hpp"
#include "sim/search/sets/survey.hpp"
#include "sim/search/sets/visitor.hpp"

namespace walsim::sim {

class SetSearch : Pinned {
 public:
  struct Options {
    Fusion* fusion = nullptr;
    bool takes_lucky_finds = false;          // a failing run of the survey ends the search
    std::size_t least_garbage = 32U << 20U;  // bytes between two collections
  };

  // It starts where `survey` does.
  SetSearch(StateSpace& space, Budget& budget, Survey& survey, Symmetry& symmetry,
            const Options& options);

  // Goes on until it has ended, and says so, or until work() has reached `until`. Throws
  // OutOfBudget, and NotAlike or FusedTooMuch if a reduction was wrong.
  bool run(std::uint64_t until = UINT64_MAX);

  // The property that some state violates, if there is one.
  [[nodiscard]] std::optional<std::string> violated() const;

  // A run to that failure, of no particular length. Empty if the search has been scaled up.
  std::optional<Finding> walk_back();

  // Gives up the journal, and with it walk_back(), and takes on more threads.
  void scale_up(unsigned threads);

  // After that: keeps the readers as independent sets, and says whether there are any.
  bool loosen();

  StateCount states() { return frontier_.states(visitors_.front().diagram); }

  // Stands for the time spent on one thread, but for learning. It is the same on every machine.
  [[nodiscard]] std::uint64_t work() const;

  // Whether to take the states one by one would have been much less work so far.
  bool has_small_sets();

  // For those who want to know where the time goes.
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] Vectors& vectors() { return frontier_.vectors(); }
  [[nodiscard]] std::uint64_t visit_count() const { return frontier_.claims(); }

 private:
  void choose_order();
  void visit_until_pause(std::size_t thread, std::uint64_t until);
  void look_ahead();
  [[nodiscard]] bool is_lucky() const;
  [[nodiscard]] const FailingState* failure() const;
  void check_reductions();
  void tidy();

  Survey& survey_;
  Options options_;
  Layout layout_;
  Desk desk_;
  Workshop shop_;
  Nodes nodes_;
  Frontier frontier_;
  std::optional<Readers> readers_;
  std::deque<Visitor> visitors_;
  std::optional<Journal> journal_ = Journal();
  std::uint64_t visits_to_look_ahead_ = 0;
  std::size_t next_collection_;
};

}  // namespace walsim::sim
