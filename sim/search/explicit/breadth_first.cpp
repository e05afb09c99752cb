#include "sim/search/explicit/breadth_first.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <tuple>

#include "sim/search/base/packing.hpp"

namespace walsim::sim {
namespace {

constexpr std::size_t kStatesPerBlock = 256;
constexpr std::size_t kBlocksPerThread = 4;
constexpr std::size_t kPrefetchDistance = 32;
constexpr std::uint32_t kNoBlock = UINT32_MAX;

// Goes by the number of states up to each level alone, which neither threads nor time can change.
// That number grows roughly as a power of the depth, and the known run is rarely far from shortest.
bool costs_too_much(const std::vector<double>& totals, const BreadthFirst::KnownViolation& known) {
  const auto most = static_cast<double>(known.most_states);
  if (totals.back() > most) return true;
  if (totals.back() < most / 32) return false;
  const std::size_t earlier = totals.size() * 7 / 8;
  const auto depth = static_cast<double>(totals.size());
  if (earlier == 0) return false;
  const double power = std::log(totals.back() / totals[earlier - 1]) /
                       std::log(depth / static_cast<double>(earlier));
  return totals.back() * std::pow(0.8 * static_cast<double>(known.depth) / depth, power) > most;
}

// Takes the last level to be where every process has gone as deep as it is known to go, and the
// levels up to there to narrow steadily from now on.
double share_done(const std::vector<double>& totals, const Automata& automata) {
  if (totals.size() < 2) return 0;
  double levels_left = -static_cast<double>(totals.size());
  for (const ProcessId id : automata.system().processes()) {
    levels_left += automata.depth(id);
  }
  const double width = totals.back() - totals[totals.size() - 2];
  return totals.back() / (totals.back() + width * std::max(levels_left, 0.0) / 2);
}

Hash content_of(const Automata& automata, StateView state) {
  Hash hash = 0;
  for (std::uint32_t cell = 0; cell < automata.cell_count(); ++cell) {
    hash = mix(hash, automata.hash_of(cell, state[cell]));
  }
  for (const ProcessId id : automata.system().processes()) {
    hash = mix(hash, automata.node(id, state[automata.cell_count() + index(id)]).key);
  }
  return hash;
}

}  // namespace

// One thread's share of a level.
class alignas(64) BreadthFirst::Worker {
 public:
  Worker(BreadthFirst& search, const State& start)
      : search_(search),
        width_(start.size()),
        prints_(kStatesPerBlock),
        successors_(kStatesPerBlock),
        start_(start),
        bytes_(sizeof(Hash) + width_ * kMostBytesPerCode) {
    for (std::size_t i = 0; i < kStatesPerBlock; ++i) {
      states_.insert(states_.end(), start.begin(), start.end());
    }
  }

  void load(const Block& block) {
    const std::span<const std::uint32_t> slots = search_.varying_;
    const std::uint8_t* in = block.packed.data();
    for (std::size_t place = 0; place < block.links.size(); ++place) {
      std::memcpy(&prints_[place], in, sizeof(Hash));
      in += sizeof(Hash);
      Code* state = &states_[place * width_];
      for (const std::uint32_t slot : slots.first(block.slots)) state[slot] = unpack_one(in);
      for (const std::uint32_t slot : slots.subspan(block.slots)) state[slot] = start_[slot];
    }
  }

  [[nodiscard]] StateView state(std::size_t place) const {
    return StateView(states_).subspan(place * width_, width_);
  }

  // False if the table must grow first. A state that needs learning or judging is set aside as a
  // suspect, unless it has been `cleared`.
  bool expand(std::uint32_t id, bool cleared) {
    Block& block = search_.blocks_[id];
    load(block);
    candidates_.clear();
    set_aside_.clear();
    const auto count = static_cast<std::uint8_t>(block.links.size());
    for (std::uint8_t place = 0; place < count; ++place) {
      Successors& next = successors_[place];
      if (search_.space_.try_expand(state(place), next) &&
          (cleared || !search_.space_.is_suspect(next))) {
        add_candidates(place);
      } else {
        set_aside_.push_back(place);
      }
    }
    if (!search_.seen_.reserve(candidates_.size())) return false;
    search_.seen_.release(candidates_.size() - insert_candidates(id));
    for (const std::uint8_t place : set_aside_) {
      append(suspects, state(place), prints_[place], block.links[place]);
    }
    block.packed = std::vector<std::uint8_t>();
    return true;
  }

  void append(std::vector<Block>& blocks, StateView state, Hash print, Link link) {
    const std::span<const std::uint32_t> slots = search_.varying_;
    if (blocks.empty() || blocks.back().links.size() == kStatesPerBlock - 1 ||
        blocks.back().slots != slots.size()) {
      Block& block = blocks.emplace_back();
      block.slots = slots.size();
      block.links.reserve(kStatesPerBlock);
      block.packed.reserve(kStatesPerBlock * (sizeof(Hash) + slots.size() + 4));
    }
    std::memcpy(bytes_.data(), &print, sizeof(Hash));
    std::uint8_t* end = bytes_.data() + sizeof(Hash);
    for (const std::uint32_t slot : slots) end = pack_one(state[slot], end);
    blocks.back().packed.insert(blocks.back().packed.end(), bytes_.data(), end);
    blocks.back().links.push_back(link);
  }

  std::vector<Block> fresh;
  std::vector<Block> suspects;
  BlockIds postponed;

 private:
  struct Candidate {
    Hash print;
    std::uint32_t place : 8;
    std::uint32_t step : 24;
  };

  void add_candidates(std::uint8_t place) {
    const StateView from = state(place);
    const Successors& next = successors_[place];
    for (std::uint32_t step = 0; step < next.steps.size(); ++step) {
      Hash print = prints_[place];
      search_.space_.for_each_change(
          from, next, *next.steps[step], [&](std::size_t slot, Code value) {
            print += slot_hash(slot, value) - slot_hash(slot, from[slot]);
          });
      candidates_.push_back({print, place, step & 0xFFFFFFU});
    }
  }

  std::size_t insert_candidates(std::uint32_t id) {
    FingerprintSet& seen = search_.seen_;
    const std::span<Candidate> all = candidates_;
    for (const Candidate& early : all.first(std::min(all.size(), kPrefetchDistance))) {
      seen.prefetch(early.print);
    }
    // A loop that does nothing else keeps the most fetches from the table under way.
    std::size_t inserted = 0;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (i + kPrefetchDistance < all.size()) seen.prefetch(all[i + kPrefetchDistance].print);
      if (seen.insert(all[i].print)) all[inserted++] = all[i];
    }
    for (const Candidate& candidate : all.first(inserted)) append_successor(id, candidate);
    return inserted;
  }

  // Takes the step in place and then undoes it, which is quicker than a copy.
  void append_successor(std::uint32_t id, const Candidate& candidate) {
    const Successors& next = successors_[candidate.place];
    const std::span<Code> state(&states_[candidate.place * width_], width_);
    undo_.clear();
    search_.space_.for_each_change(
        state, next, *next.steps[candidate.step], [&](std::size_t slot, Code value) {
          undo_.push_back({static_cast<std::uint32_t>(slot), std::exchange(state[slot], value)});
        });
    append(fresh, state, candidate.print, {id, candidate.place, candidate.step});
    for (const Write old : undo_) state[old.cell] = old.value;
  }

  BreadthFirst& search_;
  std::size_t width_;
  std::vector<Code> states_;
  std::vector<Hash> prints_;
  std::vector<Successors> successors_;
  std::vector<Candidate> candidates_;
  std::vector<std::uint8_t> set_aside_;
  State start_;
  std::vector<Write> undo_;
  std::vector<std::uint8_t> bytes_;
};

BreadthFirst::BreadthFirst(StateSpace& space, Budget& budget, unsigned threads)
    : space_(space),
      budget_(budget),
      threads_(std::max(threads, 1U)),
      varies_(space.automata().cell_count()) {
  for (std::size_t slot = varies_.size(); slot < space.width(); ++slot) {
    varying_.push_back(static_cast<std::uint32_t>(slot));
  }
}

BreadthFirst::~BreadthFirst() = default;

std::optional<Finding> BreadthFirst::run(const State& start, std::optional<KnownViolation> known) {
  make_room(threads_ * kStatesPerBlock * start.size() * sizeof(Code));
  while (workers_.size() < threads_) workers_.emplace_back(*this, start);
  note_writes();
  seen_.reserve(1);
  seen_.insert(fingerprint(start));
  workers_[0].append(workers_[0].fresh, start, fingerprint(start), {.block = kNoBlock});
  std::vector<double> totals;
  for (BlockIds level; !(level = adopt(&Worker::fresh)).empty();) {
    totals.push_back(static_cast<double>(states()));
    if (known && costs_too_much(totals, *known)) throw TooManyStates();
    budget_.estimate(share_done(totals, space_.automata()));
    expand_in_parallel(std::move(level));
    expand_suspects(adopt(&Worker::suspects));
    if (found_) return trace_back(start, *found_);
  }
  return std::nullopt;
}

void BreadthFirst::note_writes() {
  const std::deque<Edge>& edges = space_.automata().edges();
  for (; edges_noted_ < edges.size(); ++edges_noted_) {
    for (const Write write : edges[edges_noted_].writes) {
      if (!varies_[write.cell]) varying_.push_back(write.cell);
      varies_[write.cell] = true;
    }
  }
}

BreadthFirst::BlockIds BreadthFirst::adopt(std::vector<Block> Worker::*output) {
  BlockIds ids;
  for (Worker& worker : workers_) {
    for (Block& block : std::exchange(worker.*output, {})) {
      ids.push_back(static_cast<std::uint32_t>(blocks_.size()));
      blocks_.push_back(std::move(block));
    }
  }
  return ids;
}

void BreadthFirst::expand_in_parallel(BlockIds level) {
  while (!level.empty()) {
    std::atomic<std::size_t> taken = 0;
    share_out(level, taken);
    level.erase(level.begin(),
                level.begin() + std::ptrdiff_t(std::min(level.size(), taken.load())));
    bool is_full = false;
    for (Worker& worker : workers_) {
      is_full |= !worker.postponed.empty();
      for (const std::uint32_t id : std::exchange(worker.postponed, {})) level.push_back(id);
    }
    if (is_full) grow();
  }
}

// Returns when the level is done or the table is full. Only this thread looks at the budget.
void BreadthFirst::share_out(const BlockIds& level, std::atomic<std::size_t>& taken) {
  std::atomic<bool> stop = false;
  const auto work = [&](std::size_t number) {
    Worker& worker = workers_[number];
    try {
      for (std::size_t i = 0; !stop && (i = taken++) < level.size();) {
        if (!worker.expand(level[i], false)) {
          worker.postponed.push_back(level[i]);
          stop = true;
        }
        if (number == 0) budget_.check();
      }
    } catch (...) {
      stop = true;
      throw;
    }
  };
  in_parallel(std::min(workers_.size(), level.size() / kBlocksPerThread), work);
}

// Judges the whole level, so that the order in which threads went through it decides nothing.
void BreadthFirst::expand_suspects(const BlockIds& suspects) {
  const auto rank = [](const Found& found) {
    const Fault& failure = found.failure;
    return std::tuple(failure.step != nullptr, std::string_view(failure.property), found.content);
  };
  Worker& worker = workers_[0];
  Successors next;
  for (const std::uint32_t id : suspects) {
    budget_.check();
    const Block& block = blocks_[id];
    worker.load(block);
    for (std::size_t place = 0; place < block.links.size(); ++place) {
      const auto consider = [&](const Fault& failure) {
        Found found{failure, block.links[place],
                    content_of(space_.automata(), worker.state(place))};
        if (!found_ || rank(found) < rank(*found_)) found_ = std::move(found);
      };
      space_.expand(worker.state(place), next);
      if (const auto failure = space_.failure_at_rest(worker.state(place), next)) {
        consider(*failure);
      }
      for (const Edge* step : next.steps) {
        if (step->violation) consider({step->violation->property, step});
      }
    }
  }
  if (found_) return;
  note_writes();
  for (const std::uint32_t id : suspects) {
    while (!worker.expand(id, true)) grow();
  }
}

void BreadthFirst::grow() {
  make_room(seen_.bytes() * 2);
  seen_.grow(threads_);
}

Finding BreadthFirst::trace_back(State state, const Found& found) {
  std::vector<std::uint32_t> steps;
  for (Link link = found.link; link.block != kNoBlock;
       link = blocks_[link.block].links[link.place]) {
    steps.push_back(link.step);
  }
  Path path;
  Successors next;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    space_.expand(state, next);
    path.push_back(next.steps[*step]);
    space_.apply(state, next, *path.back());
  }
  return finding_of(found.failure, std::move(path));
}

}  // namespace walsim::sim
