// Memory barriers that the program knows of before any run reaches them.
#pragma once

#include <cstddef>
#include <string_view>

#include "sim/process/step.hpp"

namespace walsim::sim {

// Reported at each barrier, unless memory is sequentially consistent.
struct BarrierReached {
  const Barrier& site;
  bool orders_anything;  // or else the run would go on the same without it
};

namespace detail {

template <std::size_t Size>
struct Literal {
  consteval Literal(const char (&literal)[Size]) {  // NOLINT(*-explicit-constructor, *-c-arrays)
    for (std::size_t i = 0; i < Size; ++i) text[i] = literal[i];
  }
  char text[Size]{};  // NOLINT(*-c-arrays)
};

bool declare(const Barrier& site);

template <Fence Kind, Literal Name>
inline const bool kDeclared = declare({Kind, Name.text});

}  // namespace detail

// A barrier whose name is listed before main() runs, so that `without_barrier` can remove it.
template <Fence Kind, detail::Literal Name>
void named_barrier() {
  static_cast<void>(detail::kDeclared<Kind, Name>);
  barrier({Kind, Name.text});
}

}  // namespace walsim::sim
