#include "sim/schedule/guided_run.hpp"

#include <algorithm>

namespace walsim::sim {
namespace {

constexpr std::uint32_t kPriorities = 1U << 31U;
constexpr std::uint32_t kTurnMagnitudes = 5;

// After this many, the fair phase sees to the timers.
constexpr int kMostRests = 3;

class GuidedRun : Pinned {
 public:
  GuidedRun(Subject& subject, Landmarks& landmarks, std::uint64_t seed)
      : subject_(subject),
        landmarks_(landmarks),
        random_(seed),
        approach_(landmarks.pick(random_)),
        way_(landmarks.new_way()),
        turn_(1U << random_.below(kTurnMagnitudes)),
        priorities_(subject.processes().size()),
        positions_(subject.processes().size()) {
    subject.answerer = [this](std::string_view, std::uint32_t count) { return answer(count); };
  }
  ~GuidedRun() { subject_.answerer = nullptr; }

  void run(std::uint64_t most_steps) {
    for (std::size_t i = 0; i < approach_.steps; ++i) {
      advance(ProcessId{approach_.way->processes[i]});
    }
    is_exploring_ = true;
    for (const ProcessId id : subject_.processes()) draw_priority(id);
    while (!subject_.violation() && subject_.steps() < most_steps) {
      const std::optional<ProcessId> id = most_urgent();
      if (!id) break;
      advance(*id);
      note_landmarks(*id);
    }
  }

 private:
  // What a process did last and does next, without and with the value that it left.
  struct Position {
    Hash place = 0;
    Hash access = 0;
  };

  std::uint32_t answer(std::uint32_t count) {
    return way_.answers.emplace_back(
        is_exploring_ ? random_.below(count) : approach_.way->answers.at(way_.answers.size()));
  }

  // A timeout competes at half its priority.
  std::optional<ProcessId> most_urgent() {
    std::optional<ProcessId> best;
    std::uint32_t highest = 0;
    bool busy = false;
    for (const ProcessId id : subject_.processes()) {
      const Readiness how = subject_.readiness(id);
      if (how != Readiness::ready && how != Readiness::timeout) continue;
      busy = busy || how == Readiness::ready;
      const std::uint32_t priority = priorities_[index(id)] / (how == Readiness::ready ? 1 : 2);
      if (best && priority <= highest) continue;
      best = id;
      highest = priority;
    }
    if (busy) return best;
    subject_.check_at_rest();
    return subject_.violation() || ++rests_ > kMostRests ? std::nullopt : best;
  }

  void advance(ProcessId id) {
    const std::optional<std::size_t> target = subject_.pending(id)->target;
    const std::uint64_t site = subject_.site(id);
    way_.processes.push_back(static_cast<std::uint8_t>(index(id)));
    subject_.step(id);
    const std::size_t known = priorities_.size();
    priorities_.resize(subject_.processes().size());
    positions_.resize(priorities_.size());
    const Hash place = mix(mix(index(id), site), subject_.site(id));
    positions_[index(id)] = {place, mix(place, target ? subject_.shared_hash(target) : 0)};
    if (!is_exploring_) return;

    // Partial-order sampling: whoever is about to touch the same thing has just lost a race, and
    // draws again. The others keep their place, however far back it is.
    for (const ProcessId other : subject_.processes()) {
      const bool raced = target && subject_.pending(other).value_or(Pending{}).target == target;
      if (other == id ? random_.below(turn_) == 0 : raced || index(other) >= known) {
        draw_priority(other);
      }
    }
  }

  void note_landmarks(ProcessId id) {
    using Kind = Landmarks::Kind;
    const Approach here{&way_, static_cast<std::uint32_t>(subject_.steps())};
    const Position& own = positions_[index(id)];
    landmarks_.pass(Kind::step, own.access, here, random_);
    for (const Position& other : positions_) {
      if (&other == &own) continue;
      // A sum, since it does not matter which of the two came last.
      landmarks_.pass(Kind::two_places, own.place + other.place, here, random_);
      landmarks_.pass(Kind::two_accesses, own.access + other.access, here, random_);
    }
  }

  void draw_priority(ProcessId id) { priorities_[index(id)] = random_.below(kPriorities); }

  Subject& subject_;
  Landmarks& landmarks_;
  Random random_;
  const Approach approach_;
  Way& way_;
  const std::uint32_t turn_;  // how many steps a priority lasts, on average
  std::vector<std::uint32_t> priorities_;
  std::vector<Position> positions_;
  bool is_exploring_ = false;
  int rests_ = 0;
};

}  // namespace

Ending run_guided(Subject& subject, Landmarks& landmarks, std::uint64_t seed,
                  std::uint64_t most_steps) {
  subject.start();
  GuidedRun(subject, landmarks, seed).run(std::min(most_steps, kMostGuidedSteps));
  return finish_fairly(subject, most_steps);
}

}  // namespace walsim::sim
