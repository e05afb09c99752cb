#include "sim/search/sets/moves.hpp"

#include <algorithm>

namespace walsim::sim {
namespace {

// A loop of steps that all commute must not keep the other processes from ever moving.
constexpr int kMostFusedSteps = 24;

// Abandons a step, in the real process too if that is running.
struct NeedsCell {};

}  // namespace

// Works out one local's moves, and notes which cells outside its level they depend on.
class Moves::Compiler {
 public:
  Compiler(Moves& owner, Level level, Local local, StateView cells)
      : owner_(owner),
        layout_(owner.shop_.layout),
        automata_(owner.shop_.space.automata()),
        level_(level),
        local_(local),
        id_(layout_.process(level)),
        node_slot_(layout_.slots(level)[0]),
        before_(cells.begin(), cells.end()) {
    const auto guard = owner.shop_.desk.lock();
    layout_.put(level, local, before_);
  }

  void run() {
    Path edges;
    if (const auto cell = find_edges(
            before_, [](std::uint32_t /*cell*/) { return true; }, edges)) {
      moves = {{owner_.number({.question = cell, .asker = level_}), local_}};
      return;
    }
    for (const Edge* edge : edges) {
      ready |= edge->how == Readiness::ready;
      if (edge->violation) {
        moves.push_back({kViolation, local_});
      } else if (edge->moves()) {
        take(*edge, before_, {}, kMostFusedSteps);
      }
    }
  }

  std::vector<Input> consulted;
  std::vector<LocalMove> moves;
  bool ready = false;

 private:
  void consult(std::uint32_t cell) {
    const Level level = layout_.place(cell).level;
    if (level == level_ || std::ranges::count(consulted, cell, &Input::cell) != 0) return;
    consulted.push_back({cell, before_[cell]});
    if (level == Layout::kShared) owner_.reach_[cell] = std::max(owner_.reach_[cell], level_ + 1);
  }

  // Finds the edges from `state`, or else a cell that they need and that is unknown or not to be
  // read. Only learning throws, to get out of the real process.
  std::optional<std::uint32_t> find_edges(const State& state,
                                          FunctionRef<bool(std::uint32_t)> may_read, Path& edges) {
    std::optional<std::uint32_t> lacking;
    const auto value_of = [&](std::uint32_t cell) {
      if (!lacking && may_read(cell)) {
        consult(cell);
        if (state[cell] != kUnknown) return state[cell];
      }
      lacking = lacking.value_or(cell);
      return kUnknown;
    };
    const auto follow_known = [&] {
      edges.clear();
      return follow(automata_.node(id_, state[node_slot_]).step, value_of,
                    [&](const Edge& edge) { edges.push_back(&edge); });
    };
    if (follow_known() || lacking) return lacking;
    try {
      // It goes through the tree in the order of follow(), so both read the same cells.
      automata_.learn(id_, state[node_slot_], Question::step, [&](std::uint32_t cell) {
        const Code value = value_of(cell);
        return lacking ? throw NeedsCell() : value;
      });
    } catch (const NeedsCell&) {
      return lacking;
    }
    follow_known();
    return std::nullopt;
  }

  // Most steps will be taken anyway, and most do not commute from their first read on. Learning
  // such a step whole is cheaper than abandoning the real process.
  void learn_if_new(const State& state) {
    if (automata_.node(id_, state[node_slot_]).step != nullptr) return;
    try {
      automata_.learn(id_, state[node_slot_], Question::step, [&](std::uint32_t cell) {
        return state[cell] == kUnknown ? throw NeedsCell() : state[cell];
      });
    } catch (const NeedsCell&) {
      // commuting_edges() will get as far.
    }
  }

  // The edges from `state` if they all commute, and else none.
  Path commuting_edges(const State& state) {
    Fusion& fusion = *owner_.shop_.fusion;
    learn_if_new(state);
    fusion.review();
    const auto is_safe = [&](std::uint32_t cell) {
      return fusion.may_read(id_, state[node_slot_], cell);
    };
    Path edges;
    if (find_edges(state, is_safe, edges)) return {};
    fusion.review();
    const auto commutes = [&](const Edge* edge) { return fusion.may_finish(*edge); };
    return std::ranges::all_of(edges, commutes) ? edges : Path();
  }

  // Takes `edge` and up to `more` commuting steps. `written` lists the slots set before it.
  void take(const Edge& edge, State state, std::vector<std::uint32_t> written,
            std::ptrdiff_t more) {
    owner_.shop_.space.for_each_change(state, {}, edge, [&](std::size_t slot, Code value) {
      state[slot] = value;
      written.push_back(static_cast<std::uint32_t>(slot));
    });
    const Path next = owner_.shop_.fusion != nullptr && more > 0 ? commuting_edges(state) : Path();
    for (const Edge* step : next) take(*step, state, written, (more - 1) / std::ssize(next));
    if (next.empty()) add_move(state, std::move(written));
  }

  void add_move(const State& after, std::vector<std::uint32_t> written) {
    std::ranges::sort(written);
    written.erase(std::unique(written.begin(), written.end()), written.end());
    StepEffect effect;
    for (const std::uint32_t slot : written) {
      const Level level = layout_.place(slot).level;
      if (level != Layout::kShared) {
        if (level != level_) effect.foreign.push_back({slot, after[slot]});
        continue;
      }
      consult(slot);
      if (after[slot] == before_[slot]) continue;
      effect.shared.push_back({slot, after[slot]});
      owner_.shop_.order.note_change(slot, before_[slot], after[slot]);
    }
    const auto guard = owner_.shop_.desk.lock();
    moves.push_back({owner_.number(std::move(effect)), layout_.local_in(level_, after)});
  }

  Moves& owner_;
  Layout& layout_;
  Automata& automata_;
  Level level_;
  Local local_;
  ProcessId id_;
  std::uint32_t node_slot_;
  State before_;
};

Moves::Moves(const Workshop& shop)
    : shop_(shop),
      parts_(shop.layout.levels()),
      touched_from_below_(shop.layout.levels()),
      roots_(shop.layout.levels()),
      latest_(shop.layout.levels()),
      reach_(shop.space.width()) {
  number({});
  while (effects_.size() <= kWithinVector) effects_.push_back(std::make_unique<StepEffect>());
}

void Moves::copy_parts(Level level) {
  const auto guard = shop_.desk.lock();
  const std::span<const Code> more = shop_.layout.all_parts(level).subspan(parts_[level].size());
  parts_[level].insert(parts_[level].end(), more.begin(), more.end());
}

Moves::Tree Moves::compile(Level level, Local local, StateView cells) {
  ++compilations_;
  std::optional<Compiler> compiler;
  shop_.desk.ask([&] {
    shop_.budget.tick();
    compiler.emplace(*this, level, local, cells).run();
  });
  const Tree leaf = add_leaf(level, *compiler);
  std::vector<Tree>& roots = roots_[level];
  if (local >= roots.size()) roots.resize(local + 1, kMissing);
  roots[local] = graft(roots[local], compiler->consulted, leaf);
  return leaf;
}

Moves::Tree Moves::add_leaf(Level level, const Compiler& compiler) {
  const auto touch = [&](std::uint32_t slot) {
    const Level other = shop_.layout.place(slot).level;
    if (other > level || touched_from_below_[other]) return;
    touched_from_below_[other] = true;
    ++levels_touched_;
  };
  const std::vector<LocalMove>& moves = compiler.moves;
  for (const LocalMove move : moves) {
    if (move.effect != kNoEffect) first_silent_level_ = std::max(first_silent_level_, level + 1);
    if (const auto question = effect(move.effect).question) touch(*question);
    for (const Write write : effect(move.effect).foreign) touch(write.cell);
  }
  const LocalMove head{compiler.ready ? 1U : 0U, static_cast<Local>(moves.size())};
  const auto [entry, is_new] = leaves_by_content_.try_emplace(
      mix_bytes(head.effect, moves.data(), moves.size() * sizeof(LocalMove)),
      leaves_.size() + kLeaf);
  if (is_new) {
    leaves_.push_back(head);
    leaves_.insert(leaves_.end(), moves.begin(), moves.end());
  }
  return entry->second;
}

// A fork that is too small is copied to the end, twice as large.
Moves::Tree Moves::graft(Tree tree, std::span<const Input> path, Tree leaf) {
  if (path.empty()) return leaf;
  const Code value = path[0].value + 1;
  const std::uint32_t size = tree == kMissing ? 0 : forks_[tree + 1];
  if (value >= size) {
    const auto larger = static_cast<Tree>(forks_.size());
    const std::uint32_t new_size = std::max(value + 1, size * 2);
    if (larger + new_size + 2 >= kLeaf) shop_.budget.run_out_of_memory();
    forks_.resize(larger + new_size + 2, kMissing);
    forks_[larger] = path[0].cell;
    forks_[larger + 1] = new_size;
    std::copy_n(forks_.begin() + tree + 2, size, forks_.begin() + larger + 2);
    tree = larger;
  }
  const Tree subtree = graft(forks_[tree + 2 + value], path.subspan(1), leaf);
  forks_[tree + 2 + value] = subtree;
  return tree;
}

EffectId Moves::number(StepEffect effect) {
  const Hash hash = mix(0, std::tie(effect.shared, effect.foreign, effect.question, effect.asker));
  const auto [entry, is_new] = effect_numbers_.try_emplace(hash, effects_.size());
  if (!is_new) return entry->second;
  if (effect.question) effect.top = shop_.layout.place(*effect.question).level;
  for (const Write write : effect.foreign) {
    effect.top = std::min(effect.top, shop_.layout.place(write.cell).level);
  }
  effects_.push_back(std::make_unique<StepEffect>(std::move(effect)));
  return entry->second;
}

}  // namespace walsim::sim
