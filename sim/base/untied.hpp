// Finds the parts of a value that its fields() leaves out, and so its hash.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "sim/base/function_ref.hpp"
#include "sim/base/hash.hpp"

namespace walsim::sim {

using Bytes = std::span<const std::byte>;
using BytesVisitor = FunctionRef<void(Bytes)>;

template <class T>
Bytes bytes_of(const T& object) {
  return {reinterpret_cast<const std::byte*>(std::addressof(object)), sizeof(T)};
}

// Visits each word that is aligned as a pointer would be.
void for_each_word(Bytes bytes, FunctionRef<void(std::uintptr_t)> visit);

template <class T>
void visit_untied(const T& value, BytesVisitor visit);

namespace detail {

template <std::size_t>
struct AnyMember {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

template <class T, std::size_t... kTied>
constexpr bool has_as_many_members(std::index_sequence<kTied...> /*tied*/) {
  constexpr bool kHasThose = requires { T{AnyMember<kTied>{}...}; };
  constexpr bool kTakesAnother = requires { T{AnyMember<kTied>{}..., AnyMember<0>{}}; };
  constexpr bool kTakesBraces = requires { T{AnyMember<kTied>{}..., {}}; };
  return kHasThose && !kTakesAnother && !kTakesBraces;
}

template <class Fields>
struct IsTie : std::false_type {};
template <class... Members>
struct IsTie<std::tuple<Members&...>> : std::true_type {};

// Visits what lies between the members. If `all_counted`, that is only padding, unless one of them
// is named twice.
void visit_gaps(Bytes whole, std::span<Bytes> members, bool all_counted, BytesVisitor visit);

template <class T, class... Members>
void visit_untied_members(const T& value, BytesVisitor visit, const Members&... members) {
  bool all_counted = false;
  if constexpr (std::is_aggregate_v<T>) {
    all_counted = has_as_many_members<T>(std::index_sequence_for<Members...>());
  }
  std::array<Bytes, sizeof...(Members)> tied{bytes_of(members)...};
  visit_gaps(bytes_of(value), tied, all_counted, visit);
  (visit_untied(members, visit), ...);
}

}  // namespace detail

// It may visit padding too, where that cannot be told from a member.
template <class T>
void visit_untied(const T& value, [[maybe_unused]] BytesVisitor visit) {
  if constexpr (HasFields<T>) {
    if constexpr (detail::IsTie<decltype(value.fields())>::value) {
      std::apply([&](const auto&... part) { detail::visit_untied_members(value, visit, part...); },
                 value.fields());
    } else {
      visit(bytes_of(value));
    }
  } else if constexpr (Range<T>) {
    for (const auto& element : value) visit_untied(element, visit);
  } else if constexpr (Optional<T>) {
    if (value.has_value()) visit_untied(*value, visit);
  } else if constexpr (Tuple<T>) {
    std::apply([&](const auto&... part) { (visit_untied(part, visit), ...); }, value);
  }
}

}  // namespace walsim::sim
