// Each can go wrong, and with its mistake hides that from a search that trusts the keys.
#include <array>
#include <cstdlib>
#include <map>
#include <memory>

#include "tests/rules/program/cases.hpp"

namespace walsim::test {
namespace {

// Reads x into a `Store`, leaves that out of the key, and looks at it much later.
template <class Store>
void late_use(Bench b) {
  b.late_writer();
  b.subject([b] {
    const Store seen(b.x.load());
    for (int i = 0; i < b.depth; ++i) {
      sim::at("copy", i, b.mistake ? 0 : *seen);
      b.scratch.store(i % 2);
    }
    if (*seen != 0) go_wrong();
  });
}

struct OnStack {
  explicit OnStack(int seen) : value(seen) {}
  int operator*() const { return value; }
  int value;
};

struct InMap {
  explicit InMap(int seen) : values{{"a name that is too long for the stack", seen}} {}
  int operator*() const { return values.begin()->second; }
  std::map<std::string, int> values;
};

struct InMalloc {
  explicit InMalloc(int seen) : value(static_cast<int*>(std::malloc(sizeof(int))), std::free) {
    *value = seen;
  }
  int operator*() const { return *value; }
  std::unique_ptr<int, void (*)(void*)> value;
};

struct InAlignedBlock {
  struct alignas(64) Line {
    int value;
  };
  explicit InAlignedBlock(int seen) : line(new Line{seen}) {}
  int operator*() const { return line->value; }
  std::unique_ptr<Line> line;
};

void retries(Bench b) {
  b.late_writer();
  b.subject([b] {
    for (int spins = 0;; ++spins) {
      sim::at("spin", b.mistake ? 0 : spins);
      if (b.x.load() == 0) return;
      if (spins == b.depth) return go_wrong();
    }
  });
}

SIM_FUNCTION(bool, all_attempts_fail, Number& scratch, int attempts) {
  for (int i = 0; i < attempts; ++i) {
    sim::at("attempt", i);
    scratch.store(i % 2);
    if (sim::choose("does it fail", 2) == 0) return false;
  }
  return true;
}

void rare_path(Bench b) {
  b.late_writer();
  b.subject([b] {
    const int seen = b.x.load();
    sim::at("go", b.mistake ? 0 : seen);
    if (all_attempts_fail(b.scratch, b.depth) && seen != 0) go_wrong();
  });
}

SIM_FUNCTION(void, load_into, Number& x, int& seen) { seen = x.load(); }

void out_parameter(Bench b) {
  b.late_writer();
  b.subject([b] {
    int seen = 0;
    if (b.mistake) {
      load_into(b.x, seen);
    } else {
      seen = b.x.load();
    }
    work(b.scratch, b.depth);
    if (seen != 0) go_wrong();
  });
}

// Its sim::at() wipes what the caller has seen.
void spin_once(Number& scratch) {
  sim::at("spin");
  scratch.load();
}

void plain_helper(Bench b) {
  b.late_writer();
  b.subject([b] {
    const int seen = b.x.load();
    b.mistake ? spin_once(b.scratch) : sim::scope([&] { spin_once(b.scratch); });
    work(b.scratch, b.depth);
    if (seen != 0) go_wrong();
  });
}

void kept_by_condition(Bench b) {
  b.late_writer();
  b.subject([b] {
    int seen = 0;
    b.x.await([&](int x) { return (seen = x) >= 0; });
    if (!b.mistake) sim::at("woken", seen);
    work(b.scratch, b.depth);
    if (seen != 0) go_wrong();
  });
}

// The old reads have too many combinations for the proof to end.
void behind_dead_data(Bench b) {
  b.late_writer();
  b.subject([b] {
    const int seen = b.x.load();
    std::array<volatile std::uint32_t, 40> old_reads{};
    for (std::size_t i = 0; i < old_reads.size(); ++i) {
      sim::at("read", i, b.mistake ? 0 : seen);
      old_reads.at(i) = sim::atomic({"read"}, [] { return sim::choose("value", 2); });
    }
    if (seen != 0) go_wrong();
  });
}

struct Whole {
  int count = 0;
  char mark = 0;
  [[nodiscard]] auto fields() const { return std::tie(count, mark); }
  bool operator==(const Whole&) const = default;
};

struct ShortFields {
  int count = 0;
  char mark = 0;
  [[nodiscard]] auto fields() const { return std::tie(count); }
  bool operator==(const ShortFields& other) const { return fields() == other.fields(); }
};

// No aggregate, and the member could be padding.
struct ShortClass {
  ShortClass() : count(1), kind(1), mark(0) {}
  int count;
  char kind;
  char mark;
  [[nodiscard]] auto fields() const { return std::tie(count, kind); }
  bool operator==(const ShortClass& other) const { return fields() == other.fields(); }
};

struct TiedTwice {
  int count = 0;
  char mark = 0;
  [[nodiscard]] auto fields() const { return std::tie(count, count); }
  bool operator==(const TiedTwice& other) const { return fields() == other.fields(); }
};

// The value goes through a second cell, inside a vector, before anyone looks at it.
template <class Value>
void marked_value(Bench b) {
  using Values = std::vector<Value>;
  auto& first = b.system.make<sim::Cell<Value>>(b.system, "first");
  auto& second = b.system.make<sim::Cell<Values>>(b.system, "second", Values(1));
  b.subject([b, &second] {
    const Values seen = second.load();
    work(b.scratch, b.depth);
    if (seen[0].mark != 0) go_wrong();
  });
  b.system.spawn("relay", [&first, &second] { second.store({first.load()}); });
  b.system.spawn("writer", [b, &first] {
    work(b.x, 40);
    Value marked;
    marked.mark = 1;
    first.store(marked);
    first.store({});
  });
}

template <class Value>
void short_fields(Bench b) {
  b.mistake ? marked_value<Value>(b) : marked_value<Whole>(b);
}

// Whoever comes first sets the flag for good, so only the first of all runs could go wrong.
template <class Place>
void plain_flag(Bench b, Place flag) {
  b.system.spawn("setter", [b, flag] {
    b.scratch.store(1);
    b.mistake ? void(flag() = 1) : b.x.store(1);
  });
  b.subject([b, flag] {
    work(b.scratch, b.depth);
    if ((b.mistake ? flag() : b.x.load()) == 0) go_wrong();
  });
}

int global_flag = 0;
thread_local int thread_flag = 0;
std::vector<int> global_flags(1);

int& flag_in_static() {
  static std::map<int, std::vector<int>> flags{{0, {0}}};
  return flags.at(0)[0];
}

void flag_made_by_builder(Bench b) {
  global_flags = std::vector<int>(1);
  plain_flag(b, []() -> int& { return global_flags[0]; });
}

const sim::Register<Case> hiding_cases{
    {"late-use", late_use<OnStack>},
    {"in-map", late_use<InMap>},
    {"in-malloc", late_use<InMalloc>},
    {"in-aligned-block", late_use<InAlignedBlock>},
    {"retries", retries},
    {"rare-path", rare_path},
    {"out-parameter", out_parameter},
    {"plain-helper", plain_helper},
    {"kept-by-condition", kept_by_condition},
    {"behind-dead-data", behind_dead_data},
    {"short-fields", short_fields<ShortFields>},
    {"short-class", short_fields<ShortClass>},
    {"tied-twice", short_fields<TiedTwice>},
    {"global", [](Bench b) { plain_flag(b, []() -> int& { return global_flag; }); }},
    {"in-global", [](Bench b) { plain_flag(b, []() -> int& { return global_flags[0]; }); }},
    {"in-static", [](Bench b) { plain_flag(b, flag_in_static); }},
    {"reset-by-builder", flag_made_by_builder},
    {"thread-local", [](Bench b) { plain_flag(b, []() -> int& { return thread_flag; }); }},
    {"captured",
     [](Bench b) { plain_flag(b, [flag = std::make_shared<int>()]() -> int& { return *flag; }); }},
};

}  // namespace
}  // namespace walsim::test
