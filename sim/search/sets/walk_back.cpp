#include "sim/search/sets/walk_back.hpp"

#include <algorithm>
#include <stdexcept>

#include "sim/search/explicit/traversal.hpp"

namespace walsim::sim {
namespace {

// Appends steps of one process alone that lead from `from` to `to`, if there are any.
bool connect(StateSpace& space, Budget& budget, ProcessId id, const State& from, const State& to,
             Path& path) {
  for (Traversal walk(space, budget, from, Traversal::Paths::kept); walk.next();
       walk.reach_all(id)) {
    if (!std::ranges::equal(walk.state(), to)) continue;
    std::ranges::copy(walk.path(), std::back_inserter(path));
    return true;
  }
  return false;
}

// From each of `waypoints` to the next, only one process moves.
Path connect_all(StateSpace& space, Budget& budget, const std::vector<State>& waypoints) {
  Path path;
  for (std::size_t i = 1; i < waypoints.size(); ++i) {
    const auto connects = [&](ProcessId id) {
      return connect(space, budget, id, waypoints[i - 1], waypoints[i], path);
    };
    if (!std::ranges::any_of(space.automata().system().processes(), connects)) {
      throw std::logic_error("the search by sets took a step that no process can take");
    }
  }
  return path;
}

class WalkBack {
 public:
  WalkBack(const Workshop& shop, Visitor& visitor)
      : shop_(shop),
        layout_(shop.layout),
        vectors_(visitor.frontier.vectors()),
        visitor_(visitor),
        diagram_(visitor.diagram),
        images_(visitor.images),
        journal_(visitor.journal.value()) {}

  // From the start to `failing`. Symmetry may have renamed the processes in that.
  std::vector<State> waypoints_to(const State& failing) {
    waypoints_ = {failing};
    for (auto visit = static_cast<std::uint32_t>(journal_.visits.size() - 1);;
         visit = find_sender(visit)) {
      cross_vector(journal_.visits[visit]);
      if (visit == 0) return {waypoints_.rbegin(), waypoints_.rend()};
    }
  }

 private:
  void focus(VectorId id) {
    vectors_.load(id, shared_);
    images_.focus(shared_, Images::Closure::level);
  }

  // Back to a state of the visit's input. The vector is closed again, one step between levels at a
  // time, until the last waypoint turns up.
  void cross_vector(const Journal::Visit& visit) {
    focus(visit.vector);
    const std::vector<Local> goal = layout_.tuple_of(waypoints_.back());
    std::vector<Set> rounds{visit.input};
    for (Set closed = images_.close(visit.input); !diagram_.contains(closed, goal);) {
      const auto successors = images_.successors(closed);
      const auto step = std::ranges::find(successors, kWithinVector, &Image::effect);
      const Set more = step == successors.end() ? closed : diagram_.unite(closed, step->set);
      if (more == closed) throw std::logic_error("the search by sets holds a state out of reach");
      rounds.push_back(more);
      closed = images_.close(more);
    }
    for (; !rounds.empty(); rounds.pop_back()) {
      cross_levels(rounds.back());
      if (rounds.size() == 1) return;
      const Set before = images_.close(rounds[rounds.size() - 2]);
      const std::vector<Local> tuple = layout_.tuple_of(waypoints_.back());
      if (!diagram_.contains(before, tuple)) add_predecessor(before, kWithinVector, tuple);
    }
  }

  // Back to a state of `set`, by steps within levels.
  void cross_levels(Set set) {
    State state = waypoints_.back();
    const std::vector<Local> tuple = layout_.tuple_of(state);
    const State origin =
        narrow(set, [&](Set subset) { return diagram_.contains(images_.close(subset), tuple); });
    for (Level level = 0; level < layout_.levels(); ++level) {
      layout_.put(level, layout_.local_in(level, origin), state);
      if (state != waypoints_.back()) waypoints_.push_back(state);
    }
  }

  void add_predecessor(Set set, EffectId effect, const std::vector<Local>& tuple) {
    waypoints_.push_back(narrow(set, [&](Set subset) {
      return std::ranges::any_of(images_.successors(subset), [&](Image image) {
        return image.effect == effect && diagram_.contains(image.set, tuple);
      });
    }));
  }

  // The first visit that delivered the last waypoint. Adds a state from which it did.
  std::uint32_t find_sender(std::uint32_t visit) {
    for (const Journal::Delivery delivery : journal_.deliveries) {
      if (delivery.visit >= visit) break;
      if (delivery.target != journal_.visits[visit].vector) continue;
      const Journal::Visit& sender = journal_.visits[delivery.visit];
      // A visit that was cut short hands on all that it has.
      if (sender.vector == delivery.target &&
          diagram_.contains(sender.closed, layout_.tuple_of(waypoints_.back()))) {
        return delivery.visit;
      }
      focus(sender.vector);
      const auto successors = images_.successors(sender.closed);
      for (const Image image : std::vector(successors.begin(), successors.end())) {
        if (image.effect > kWithinVector && step_back(sender.closed, image)) return delivery.visit;
      }
    }
    throw std::logic_error("the search by sets holds a state that no visit delivered");
  }

  // If the last waypoint is an arrangement of a state in `image`, undoes that arrangement in all
  // the waypoints, and adds a state of `set` that leads there.
  bool step_back(Set set, Image image) {
    const std::vector<Write>& writes = visitor_.moves.effect(image.effect).shared;
    State target = shared_;
    apply_writes(target, writes);
    const Symmetry::Plan as_it_is{{}, {Symmetry::Swaps()}};
    const Symmetry::Plan* plan = shop_.symmetry.plan(shared_, writes);
    for (const Symmetry::Swaps& swaps : (plan != nullptr ? *plan : as_it_is).arrangements) {
      const auto undo = [&](State& state) {
        for (auto swap = swaps.rbegin(); swap != swaps.rend(); ++swap) {
          state = shop_.symmetry.renaming(*swap).state(state);
        }
      };
      State reached = waypoints_.back();
      undo(reached);
      const std::vector<Local> tuple = layout_.tuple_of(reached);
      if (layout_.shared_part(reached) != target || !diagram_.contains(image.set, tuple)) continue;
      std::ranges::for_each(waypoints_, undo);
      add_predecessor(set, image.effect, tuple);
      return true;
    }
    return false;
  }

  // One state of `set` for which `leads_there` holds, found by halving level after level.
  State narrow(Set set, FunctionRef<bool(Set)> leads_there) {
    std::vector<Local> head;
    while (set != kUnit) {
      std::span<const Branch> branches = diagram_.branches(set);
      while (branches.size() > 1) {
        const auto half = branches.first(branches.size() / 2);
        const bool in_half = leads_there(diagram_.prepend(head, diagram_.make(half)));
        branches = in_half ? half : branches.subspan(half.size());
      }
      head.push_back(branches[0].value);
      set = branches[0].rest;
    }
    return layout_.join(shared_, head);
  }

  const Workshop& shop_;
  Layout& layout_;
  const Vectors& vectors_;
  Visitor& visitor_;
  Diagram& diagram_;
  Images& images_;
  const Journal& journal_;
  State shared_;                  // of the vector in focus
  std::vector<State> waypoints_;  // the last comes first in the run
};

}  // namespace

Finding run_to_failure(const Workshop& shop, Visitor& visitor) {
  const std::vector<State> waypoints =
      WalkBack(shop, visitor).waypoints_to(visitor.failure.value().state);
  Path path = connect_all(shop.space, shop.budget, waypoints);
  Successors next;
  shop.space.expand(waypoints.back(), next);
  const std::optional<Fault> failure = shop.space.failure(waypoints.back(), next);
  if (!failure) throw NotAlike();
  return finding_of(*failure, std::move(path));
}

}  // namespace walsim::sim
