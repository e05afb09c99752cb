// Each breaks a rule in a way that must get a message, and not a signal or a pass.
#include <alloca.h>

#include <cstdlib>

#include "tests/rules/program/cases.hpp"

namespace walsim::test {
namespace {

sim::Private<int> global_private("global");

void choose_in_condition(Bench b) {
  b.subject([b] { b.x.await([](int x) { return x == 1 || sim::choose("spurious", 2) == 1; }); });
}

void write_in_condition(Bench b) {
  b.subject([b] {
    b.x.await([b](int x) {
      b.scratch.set(1);
      return x == 1;
    });
  });
}

void catch_all(Bench b) {
  for (const char* name : {"p", "q"}) {
    b.system.spawn(name, [b] {
      for (;;) {
        sim::at("retry");
        try {
          if (b.x.load() == 1) return;
          b.x.store(1);
        } catch (...) {
          // As PG_CATCH would: report, and try again.
        }
      }
    });
  }
}

void private_in_build(Bench b) {
  auto& shared = b.system.make<sim::Private<int>>("shared");
  b.subject([b, &shared] { shared = b.x.load(); });
}

void big_stack(Bench b) {
  b.subject([b] {
    const volatile std::size_t size = std::size_t{300} * 1024;  // or a compiler would shrink it
    auto* bytes = static_cast<volatile char*>(alloca(size));
    bytes[0] = 0;
    b.x.store(bytes[0]);
  });
}

void stepless_loop(Bench b) {
  b.subject([b] {
    for (const volatile int seen = b.x.load(); seen == 0;) sim::at("spin");
  });
}

const sim::Register<Case> breaking_cases{
    {"choose-in-condition", choose_in_condition},
    {"write-in-condition", write_in_condition},
    {"catch-all", catch_all},
    {"private-in-build", private_in_build},
    {"private-as-global", [](Bench b) { b.subject([b] { global_private = b.x.load(); }); }},
    {"step-in-build", [](Bench b) { b.x.store(1); }},
    {"function-in-build", [](Bench b) { work(b.x, 0); }},
    {"report-in-build", [](Bench /*bench*/) { go_wrong(); }},
    {"spawn-in-process", [](Bench b) { b.subject([b] { b.subject([] {}); }); }},
    {"uncaught", [](Bench b) { b.subject([b] { throw b.x.load(); }); }},
    {"aborts", [](Bench b) { b.subject([b] { b.x.load() == 0 ? std::abort() : void(); }); }},
    {"big-stack", big_stack},
    {"stepless-loop", stepless_loop},
};

}  // namespace
}  // namespace walsim::test
