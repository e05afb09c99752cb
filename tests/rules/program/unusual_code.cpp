// Each keeps the rules, in a way that could trip the engine up. With its mistake it goes wrong.
#include <memory>
#include <stdexcept>

#include "tests/rules/program/cases.hpp"

namespace walsim::test {
namespace {

// Two processes add 1 to x through `add`, and a third looks at the sum. The mistake is to give them
// no lock.
void two_adders(Bench b, const std::function<void(Number& x, sim::Lock& lock)>& add) {
  auto& shared = b.system.make<sim::Lock>(b.system, "lock");
  for (const char* name : {"p", "q"}) {
    auto& lock = b.mistake ? b.system.make<sim::Lock>(b.system, name) : shared;
    b.system.spawn(name, [b, add, &lock] {
      add(b.x, lock);
      b.scratch.update([](int& done) { ++done; });
    });
  }
  b.system.spawn("judge", [b] {
    b.scratch.await([](int done) { return done == 2; });
    if (b.x.load() != 2) go_wrong();
  });
}

void add_plainly(Number& x, sim::Lock& lock) {
  lock.acquire();
  x.store(x.load() + 1);
  lock.release();
}

class Holder {
 public:
  explicit Holder(sim::Lock& lock) : lock_(lock) { lock_.acquire(); }
  Holder(const Holder&) = delete;
  Holder& operator=(const Holder&) = delete;
  ~Holder() { lock_.release(); }

 private:
  sim::Lock& lock_;
};

void add_with_destructor(Number& x, sim::Lock& lock) {
  const Holder holder(lock);
  x.store(x.load() + 1);
}

void add_with_rethrow(Number& x, sim::Lock& lock) {
  lock.acquire();
  try {
    x.store(x.load() + 1);
  } catch (...) {
    lock.release();
    throw;
  }
  lock.release();
}

void add_while_catching(Number& x, sim::Lock& lock) {
  try {
    throw std::runtime_error("a message that is too long for the stack");
  } catch (const std::runtime_error& /*error*/) {
    add_plainly(x, lock);
  }
}

void add_with_kept_exception(Number& x, sim::Lock& lock) {
  x.await([](int /*sum*/) { return true; });
  const std::exception_ptr kept = [] {
    try {
      throw std::runtime_error("kept");
    } catch (const std::runtime_error& /*error*/) {
      return std::current_exception();
    }
  }();
  add_plainly(x, lock);
}

void add_by_throwing(Number& x, sim::Lock& lock) {
  lock.acquire();
  int sum = 0;
  try {
    throw x.load();  // NOLINT(misc-throw-by-value-catch-by-reference)
  } catch (const int seen) {
    sum = seen + 1;
  }
  x.store(sum);
  lock.release();
}

void add_with_static_table(Number& x, sim::Lock& lock) {
  lock.acquire();
  static const std::vector<int> kNext{1, 2, 3};
  x.store(kNext.at(static_cast<std::size_t>(x.load())));
  lock.release();
}

void shared_pointer(Bench b) {
  two_adders(b, [one = std::make_shared<const int>(1)](Number& x, sim::Lock& lock) {
    lock.acquire();
    const std::vector copies{one};
    x.store(x.load() + *copies[0]);
    lock.release();
  });
}

void add_with_dead_counter(Number& x, sim::Lock& lock) {
  for (volatile std::uint64_t spins = 0;;) {
    sim::at("spin");
    spins = spins + 1;
    if (lock.acquire_or_wait()) break;
  }
  x.store(x.load() + 1);
  lock.release();
}

// The text follows from the number, and so is rightly left out.
struct Labelled {
  int number = 0;
  std::string text = "the number that this stands for is 0";
  [[nodiscard]] auto fields() const { return std::tie(number); }
  bool operator==(const Labelled& other) const { return number == other.number; }
};

void derived_member(Bench b) {
  auto& last = b.system.make<sim::Cell<Labelled>>(b.system, "last");
  two_adders(b, [&last](Number& x, sim::Lock& lock) {
    lock.acquire();
    const int sum = last.load().text.back() - '0' + 1;
    last.store({sum, "the number that this stands for is " + std::to_string(sum)});
    x.store(sum);
    lock.release();
  });
}

void choose_first(Bench b) {
  b.subject([b] {
    const bool aborts = sim::choose("does it abort", 2) == 1;
    b.x.store(1);
    if (aborts && b.mistake) go_wrong();
  });
}

const sim::Register<Case> unusual_cases{
    {"step-in-destructor", [](Bench b) { two_adders(b, add_with_destructor); }},
    {"rethrow", [](Bench b) { two_adders(b, add_with_rethrow); }},
    {"step-in-catch", [](Bench b) { two_adders(b, add_while_catching); }},
    {"kept-exception", [](Bench b) { two_adders(b, add_with_kept_exception); }},
    {"step-in-throw", [](Bench b) { two_adders(b, add_by_throwing); }},
    {"static-table", [](Bench b) { two_adders(b, add_with_static_table); }},
    {"dead-counter", [](Bench b) { two_adders(b, add_with_dead_counter); }},
    {"shared-pointer", shared_pointer},
    {"derived-member", derived_member},
    {"choose-first", choose_first},
};

}  // namespace
}  // namespace walsim::test
