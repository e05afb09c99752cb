// Of all the vectors that differ only in which alike processes their queues name, the search by
// sets keeps one: that in which they queue in the order of their group.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/process/alike.hpp"
#include "sim/search/reductions/renaming.hpp"

namespace walsim::sim {

// It trusts no claim of the model's: whatever is not const may learn edges, and throws NotAlike if
// the claim turns out false.
class Symmetry : Pinned {
 public:
  // Swap number i exchanges members()[i] with the next, which is of the same group.
  using Swap = std::uint32_t;
  using Swaps = std::vector<Swap>;

  // How the states that a step has led to get into the vector that is kept.
  struct Plan {
    std::vector<Write> queues;  // their values there

    // Those who are in no queue stay in every order, so one who has left a queue goes to each
    // place among them. A vector thus has just the states that it would have without symmetry.
    std::vector<Swaps> arrangements;
  };

  // If not `enabled`, or if the model declares no queue, there are no members.
  Symmetry(StateSpace& space, Budget& budget, bool enabled);

  [[nodiscard]] const std::vector<ProcessId>& members() const { return members_; }
  [[nodiscard]] bool is_queue(std::uint32_t cell) const { return is_queue_[cell]; }

  // The first of the group, or nothing for a process in none.
  [[nodiscard]] std::optional<ProcessId> leader(ProcessId id) const { return leaders_[index(id)]; }

  // The slot of the leader that corresponds to a member's.
  [[nodiscard]] std::uint32_t leaders_slot(std::uint32_t slot) const;

  Renaming& renaming(Swap swap) { return renamings_.at(swap); }

  // Null if `writes` leave the queues of `shared` alone.
  const Plan* plan(StateView shared, std::span<const Write> writes);

  // How many vectors this one stands for.
  StateCount orbit(StateView shared);

  // Holds every edge learned so far against its image under each swap. Throws NotAlike.
  void audit();

  // Goes on to the images of the images, and says whether it came to an end. Every order of the
  // members has then been seen to do the same.
  bool prove();

 private:
  void audit(std::size_t most_images);
  const std::vector<ProcessId>& named(std::uint32_t queue, Code value);
  std::vector<ProcessId> queued(StateView shared);
  Plan make_plan(StateView before, State after);
  void spread(Plan& plan, std::size_t place) const;
  void audit_write(Swap swap, Write write);

  StateSpace& space_;
  Budget& budget_;
  std::vector<ProcessId> members_;
  std::vector<std::optional<ProcessId>> leaders_;
  std::vector<Alike::Queue> queues_;
  std::vector<bool> is_queue_;
  std::map<Swap, Renaming> renamings_;
  std::unordered_map<Hash, std::vector<ProcessId>> named_;
  std::unordered_map<Hash, Plan> plans_;
  std::size_t edges_audited_ = 0;
  std::size_t most_queued_ = 0;
};

}  // namespace walsim::sim
