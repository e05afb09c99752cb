// RapidCheck's generators and shrinks for plain numbers, without its headers and their compile
// time.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "sim/fuzz/generator.hpp"

namespace rc {
class Random;
}

namespace walsim::properties {

// Random values from one seed. Draw one to a statement: compilers differ in the order in which they
// evaluate arguments.
class Draw {
 public:
  explicit Draw(std::uint64_t seed);
  ~Draw();

  std::uint64_t bits();
  std::uint64_t between(std::uint64_t least, std::uint64_t most);  // both included
  bool once_in(std::uint64_t times) { return between(1, times) == 1; }
  std::string flag(std::uint64_t on_once_in) { return once_in(on_once_in) ? "on" : "off"; }

  // Repeat a value to make it more likely.
  template <class T = std::uint64_t>
  T one_of(std::initializer_list<std::type_identity_t<T>> values) {
    return values.begin()[between(0, values.size() - 1)];
  }

 private:
  std::unique_ptr<rc::Random> random_;
};

// Numbers from `target` on that come ever closer to `value`.
std::vector<std::uint64_t> towards(std::uint64_t value, std::uint64_t target);

// Offers lower values of a number, down to `least`, for as long as one is taken.
void lower(const sim::Draft& draft, sim::Offer offer, const std::string& name, std::uint64_t least);

}  // namespace walsim::properties
