// The search by sets: vectors of shared cells one by one, and for each its states all at once.
#pragma once

#include <optional>
#include <queue>
#include <vector>

#include "sim/search/explicit/finding.hpp"
#include "sim/search/sets/archive.hpp"
#include "sim/search/sets/exchange.hpp"
#include "sim/search/sets/images.hpp"
#include "sim/search/sets/survey.hpp"

namespace walsim::sim {

class SetSearch : Pinned {
 public:
  struct Options {
    Fusion* fusion = nullptr;
    bool keeps_journal = false;              // else it is given up once it grows large
    bool takes_lucky_finds = false;          // a failing run of the survey ends the search
    std::size_t least_garbage = 32U << 20U;  // bytes between two collections
  };

  // It starts where `survey` does.
  SetSearch(StateSpace& space, Budget& budget, Survey& survey, Symmetry& symmetry,
            const Options& options);

  // The property that some state violates, if there is one. Throws OutOfBudget, and NotAlike or
  // FusedTooMuch if a reduction was wrong.
  std::optional<std::string> run();

  // A run to that failure, of no particular length. Empty if the journal was given up.
  std::optional<Finding> walk_back();

  StateCount states();

  // For those who want to know where the time goes.
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] Vectors& vectors() { return vectors_; }
  [[nodiscard]] std::uint64_t visit_count() const { return visit_count_; }

 private:
  // The journal has what each visit started from, and where it sent states.
  struct Visit {
    VectorId vector;
    Set input;
  };
  struct Delivery {
    std::uint32_t visit;
    VectorId target;
  };

  struct Turn {
    VisitOrder::Key key;
    VectorId vector;
    std::uint64_t ticket;
    bool operator<(const Turn& other) const {
      return std::tie(key, ticket) > std::tie(other.key, other.ticket);
    }
  };

  void choose_order();
  void look_ahead();
  [[nodiscard]] bool is_lucky() const;
  void focus(VectorId id);
  void visit(VectorId id);
  void check_reductions();
  void deliver_in_order(VectorId from, std::span<const Write> writes, Set set);
  void deliver(VectorId from, std::span<const Write> writes, Set set);
  void find_failure(Set candidates);
  void tidy();
  StateCount orbit(VectorId id);

  State narrow(Set set, FunctionRef<bool(Set)> leads_there);
  std::uint32_t find_sender(std::uint32_t visit, std::vector<State>& waypoints);
  bool step_back(Set set, Image image, std::vector<State>& waypoints);

  StateSpace& space_;
  Budget& budget_;
  Survey& survey_;
  VisitOrder& order_;
  Symmetry& symmetry_;
  Options options_;
  Layout layout_;
  Diagram diagram_;
  Moves moves_;
  Images images_;
  Exchange exchange_;
  Vectors vectors_;
  Archive archive_;
  std::priority_queue<Turn> queue_;
  std::uint64_t tickets_ = 0;
  std::uint64_t visit_count_ = 0;
  State shared_;  // of the vector in focus
  State scratch_;
  VisitOrder::Key key_{};  // of the latest turn
  std::uint64_t next_look_ahead_ = 0;
  std::size_t next_collection_;
  bool has_journal_ = true;
  std::deque<Visit> visits_;
  std::deque<Delivery> deliveries_;
  std::optional<Fault> failure_;
  State failing_;
};

}  // namespace walsim::sim
