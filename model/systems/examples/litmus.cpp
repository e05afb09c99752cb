#include "model/systems/examples/litmus.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/config/experiment.hpp"
#include "sim/process/cell.hpp"

namespace walsim::model {
namespace {

enum Location : std::uint8_t { x, y };

// What an access stores, or what a load sees in the relaxed outcome.
struct Access {
  bool is_store;
  Location location;
  int value;
};

constexpr Access W(Location location, int value) { return {true, location, value}; }
constexpr Access R(Location location, int value) { return {false, location, value}; }

struct Program {
  std::string name;
  std::vector<std::vector<Access>> processes;
  std::vector<Access> at_the_end{};
};

const std::vector<Program>& programs() {
  static const std::vector<Program> all{
      {"sb", {{W(x, 1), R(y, 0)}, {W(y, 1), R(x, 0)}}},
      {"mp", {{W(x, 1), W(y, 1)}, {R(y, 1), R(x, 0)}}},
      {"corr", {{W(x, 1)}, {R(x, 1), R(x, 0)}}},
      {"2+2w", {{W(x, 1), W(y, 2)}, {W(y, 1), W(x, 2)}}, {R(x, 1), R(y, 1)}},
      {"wrc", {{W(x, 1)}, {R(x, 1), W(y, 1)}, {R(y, 1), R(x, 0)}}},
      {"iriw", {{W(x, 1)}, {W(y, 1)}, {R(x, 1), R(y, 0)}, {R(y, 1), R(x, 0)}}},
      {"lb", {{R(x, 1), W(y, 1)}, {R(y, 1), W(x, 1)}}},
  };
  return all;
}

std::vector<std::string> program_names() {
  std::vector<std::string> names;
  for (const Program& program : programs()) names.push_back(program.name);
  return names;
}

std::string relaxed_outcome(const Program& program) {
  std::vector<std::string> parts;
  const auto describe = [&](const std::string& subject, const std::vector<Access>& accesses) {
    std::vector<std::string> seen;
    for (const Access& access : accesses) {
      if (access.is_store) continue;
      seen.push_back(fmt::format("{} = {}", access.location == x ? "x" : "y", access.value));
    }
    if (!seen.empty()) parts.push_back(subject + sim::join(seen, " and "));
  };
  for (std::size_t i = 0; i < program.processes.size(); ++i) {
    describe(fmt::format("P{} loads ", i), program.processes[i]);
  }
  describe("at the end ", program.at_the_end);
  return sim::join(parts, "; ");
}

class Run {
 public:
  Run(sim::System& system, const Program& program, std::string fences)
      : program_(program),
        outcome_(relaxed_outcome(program)),
        fences_(std::move(fences)),
        x_(system, "x"),
        y_(system, "y"),
        finished_(system, "finished"),
        relaxed_(system, "relaxed so far", true) {}

  void perform(const std::vector<Access>& accesses) {
    bool relaxed = true;
    for (const Access& access : accesses) {
      if (&access != &accesses.front()) fence();
      if (access.is_store) {
        cell(access).store(access.value);
      } else if (cell(access).load() != access.value) {
        relaxed = false;
      }
    }
    sim::atomic({.operation = "finish", .cell = &finished_}, [&] { finish(relaxed); });
  }

 private:
  sim::Cell<int>& cell(const Access& access) { return access.location == x ? x_ : y_; }

  void fence() const {
    if (fences_ == "full") sim::barrier({sim::Fence::full, "litmus"});
    if (fences_.starts_with("read")) sim::barrier({sim::Fence::read, "litmus"});
    if (fences_.ends_with("write")) sim::barrier({sim::Fence::write, "litmus"});
  }

  void finish(bool relaxed) {
    if (!relaxed) relaxed_.set(false);
    if (++finished_.edit() < program_.processes.size()) return;
    const auto holds = [&](const Access& access) { return cell(access).get() == access.value; };
    sim::report(LitmusFinished{outcome_,
                               relaxed_.get() && std::ranges::all_of(program_.at_the_end, holds)});
  }

  const Program& program_;
  std::string outcome_;
  std::string fences_;
  sim::Cell<int> x_;
  sim::Cell<int> y_;
  sim::Cell<std::size_t> finished_;
  sim::Cell<bool> relaxed_;
};

void build_litmus(sim::System& system, const sim::Settings& settings) {
  const Program& program = *std::ranges::find(programs(), settings.text("test"), &Program::name);
  system.make<LitmusTest>(LitmusTest{program.name});
  auto& run = system.make<Run>(system, program, settings.text("fences"));
  for (std::size_t i = 0; i < program.processes.size(); ++i) {
    system.spawn(fmt::format("P{}", i),
                 [&run, &list = program.processes[i]] { run.perform(list); });
  }
}

const sim::Register<sim::SettingGroup> litmus_settings{
    {"litmus",
     {
         {"test", "sb", sim::one_of(program_names()), "Which litmus test"},
         {"fences", "none", sim::one_of({"none", "read", "write", "read-write", "full"}),
          "The barriers between each process's two accesses"},
     }}};

const sim::Register<sim::Model> litmus_model{
    {"litmus",
     "The classic litmus tests of memory models, on two variables",
     {"litmus"},
     build_litmus}};

}  // namespace
}  // namespace walsim::model
