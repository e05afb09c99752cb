// Small models as a user might write them, of which the setting my_case picks one.
#pragma once

#include <string>
#include <walsim.hpp>

namespace walsim::test {

using Number = sim::Cell<int>;

struct Bench {
  // Runs `body` as the process "p".
  void subject(std::function<void()> body) const { system.spawn("p", std::move(body)); }

  // Sets `x` to 1 for one step only, and so late that a random run rarely sees it.
  void late_writer() const;

  sim::System& system;
  bool mistake;  // or else by the book
  int depth;
  Number& x;
  Number& scratch;
};

struct Case {
  static constexpr std::string_view kind = "case";
  std::string name;
  void (*build)(Bench);
};

// Violates the scenario's property.
void go_wrong();

// That many steps which have nothing to do with the rest.
extern const sim::Function<void(Number& scratch, int steps)> work;

}  // namespace walsim::test
