#include "tests/rules/program/cases.hpp"

namespace walsim::test {
namespace {

struct WentWrong {};

void build_case(sim::System& system, const sim::Settings& settings) {
  const Bench bench{system, settings.flag("my_mistake"),
                    static_cast<int>(settings.number("my_depth")), system.make<Number>(system, "x"),
                    system.make<Number>(system, "scratch")};
  sim::Registry<Case>::named(settings.text("my_case")).build(bench);
}

bool watch_for_wrong(sim::System& system) {
  system.on<WentWrong>([](const WentWrong& /*event*/) { sim::fail("my-ok", "it went wrong"); });
  return true;
}

const sim::Register<sim::SettingGroup> case_settings{
    {"my",
     {{"my_case", "late-use", sim::registered<Case>(), "The model"},
      {"my_mistake", "on", sim::flag(), "Off is the same by the book"},
      {"my_depth", "50", sim::number(0, 100'000), "Steps between a mistake and its effect"}}}};
const sim::Register<sim::Model> case_model{{"my", "One of the cases", {"my"}, build_case}};
const sim::Register<sim::Property> case_property{{"my-ok", "Nothing goes wrong", watch_for_wrong}};
const sim::Register<cli::ScenarioFile> case_scenario{
    {"my", "model = \"my\"\nproperties = [\"my-ok\"]\n"}};

}  // namespace

void go_wrong() { sim::report(WentWrong{}); }

SIM_FUNCTION(void, work, Number& scratch, int steps) {
  for (int i = 0; i < steps; ++i) {
    sim::at("work", i);
    scratch.store(i % 2);
  }
}

void Bench::late_writer() const {
  system.spawn("writer", [&x = x, &own = system.make<Number>(system, "own")] {
    work(own, 40);
    x.store(1);
    x.store(0);
  });
}

}  // namespace walsim::test
