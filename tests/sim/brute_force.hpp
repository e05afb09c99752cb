#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "tests/sim/generated_programs.hpp"

namespace walsim::sim::generated {

// Explores a program from its text, with none of the engine's code.
class Reference {
 public:
  explicit Reference(Program program) : program_(std::move(program)) {
    std::vector<Point> level{{{}, std::vector<Thread>(program_.processes.size())}};
    std::set<Point> seen{level[0]};
    for (std::size_t depth = 0; !level.empty(); ++depth) {
      for (const Point& point : std::exchange(level, {})) {
        judge_rest(point, depth);
        for (const Transition& step : transitions(point)) {
          if (step.fails) {
            violations.emplace("step", depth + 1);
          } else if (seen.insert(step.to).second) {
            level.push_back(step.to);
          }
        }
      }
    }
    states = seen.size();
  }

  [[nodiscard]] std::size_t shortest() const {
    std::size_t least = SIZE_MAX;
    for (const auto& [property, steps] : violations) least = std::min(least, steps);
    return least;
  }

  std::size_t states = 0;
  std::map<std::string, std::size_t> violations;  // with the fewest steps to each

 private:
  using Thread = std::tuple<std::size_t, int, int>;  // program counter, register, hidden variable
  using Point = std::pair<std::array<int, kCells + 1>, std::vector<Thread>>;

  struct Transition {
    Point to;
    std::size_t by;
    bool is_timeout = false;
    bool fails = false;
    std::size_t restarted = SIZE_MAX;
  };

  [[nodiscard]] const Instruction* next_of(const Point& point, std::size_t p) const {
    const std::size_t pc = std::get<0>(point.second[p]);
    return pc < program_.processes[p].size() ? &program_.processes[p][pc] : nullptr;
  }

  static bool is_blocked(const Point& point, const Instruction& now) {
    if (now.op == Op::acquire) return point.first[kLock] != 0;
    return now.op == Op::await && point.first.at(now.cell) != now.value;
  }

  // True if it fails.
  static bool use_hidden(const Instruction& now, int cell, int& reg, int& hidden) {
    if (now.op == Op::hide) hidden = cell;
    if (now.op == Op::count && cell != now.value) hidden = std::min(hidden + 1, kMostCounted);
    if (now.op == Op::reveal) reg = hidden % kValues;
    return now.op == Op::expect_hidden_not && hidden == now.value;
  }

  [[nodiscard]] Transition take(const Point& point, std::size_t p, bool looks) const {
    const Instruction& now = *next_of(point, p);
    Transition step{point, p};
    auto& [pc, reg, hidden] = step.to.second[p];
    int& cell = step.to.first.at(now.cell);
    ++pc;
    if (now.op == Op::load || now.op == Op::jump_if || looks) reg = cell;
    if (now.op == Op::jump_if && reg == now.value) pc = now.target;
    if (now.op == Op::store) cell = (reg + now.value) % kValues;
    if (now.op == Op::add) cell = (cell + 1) % kValues;
    if (now.op == Op::copy) cell = point.first.at((now.cell + 1) % kCells);
    if (now.op == Op::acquire) step.to.first[kLock] = 1;
    if (now.op == Op::release) step.to.first[kLock] = 0;
    step.is_timeout =
        (now.op == Op::await_or_time_out || now.op == Op::await_watched) && cell != now.value;
    if (step.is_timeout && now.op == Op::await_or_time_out) reg = 0;
    step.fails = now.op == Op::expect_not && cell == 2 && reg == now.value;
    step.fails |= use_hidden(now, cell, reg, hidden);
    if (pc == program_.processes[p].size()) reg = hidden = 0;
    if (now.op == Op::restart) {
      cell = now.value;
      step.restarted = now.target;
      step.to.second[now.target] = {};
    }
    return step;
  }

  [[nodiscard]] std::vector<Transition> transitions(const Point& point) const {
    std::vector<Transition> steps;
    for (std::size_t p = 0; p < point.second.size(); ++p) {
      const Instruction* now = next_of(point, p);
      if (now == nullptr || is_blocked(point, *now)) continue;
      steps.push_back(take(point, p, false));
      if (now->op == Op::pick) steps.push_back(take(point, p, true));
    }
    return steps;
  }

  [[nodiscard]] bool is_stuck(const Point& point, std::size_t p) const {
    std::set<Point> seen{point};
    for (std::vector<Point> open{point}; !open.empty();) {
      const std::vector<Transition> steps = transitions(open.back());
      open.pop_back();
      for (const Transition& step : steps) {
        if (step.by == p || step.restarted == p || step.fails) return false;
        if (seen.insert(step.to).second) open.push_back(step.to);
      }
    }
    return true;
  }

  void judge_rest(const Point& point, std::size_t depth) {
    if (!std::ranges::all_of(transitions(point), &Transition::is_timeout)) return;
    for (std::size_t p = 0; p < point.second.size(); ++p) {
      const Instruction* now = next_of(point, p);
      if (now == nullptr) continue;
      if (now->op == Op::await_watched && point.first.at((now->cell + 1) % kCells) == now->value) {
        violations.emplace("rest", depth);
      }
      const bool is_idle = now->op == Op::await && now->target == 0;
      if (program_.forbids_deadlock && is_blocked(point, *now) && !is_idle && is_stuck(point, p)) {
        violations.emplace("deadlock", depth);
      }
    }
  }

  Program program_;
};

}  // namespace walsim::sim::generated
