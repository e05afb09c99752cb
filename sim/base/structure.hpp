// Values as numbers and lists, for programs that read traces. show.hpp has their text, for people.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>
#include <vector>

namespace walsim::sim {

// A number, a list, or nothing. It may come from a damaged file, so asking for what is not there
// gives nothing or 0, and is never an error.
class Structure {
 public:
  Structure() = default;
  explicit Structure(std::uint64_t number) : kind_(Kind::number), number_(number) {}
  static Structure list(std::vector<Structure> parts);

  [[nodiscard]] bool exists() const { return kind_ != Kind::nothing; }
  [[nodiscard]] bool is_list() const { return kind_ == Kind::list; }

  // Nothing, 0 or an empty list, which all read alike.
  [[nodiscard]] bool is_blank() const { return number_ == 0 && parts_.empty(); }

  // Of a list, that of its first part.
  [[nodiscard]] std::uint64_t number() const;
  [[nodiscard]] const std::vector<Structure>& parts() const { return parts_; }
  const Structure& operator[](std::size_t i) const;

  bool operator==(const Structure& other) const;

 private:
  enum class Kind : std::uint8_t { nothing, number, list };

  Kind kind_ = Kind::nothing;
  std::uint64_t number_ = 0;
  std::vector<Structure> parts_;
};

// A type chooses its own structure with a free to_structure() in its namespace.
template <class T>
concept HasStructure = requires(const T& value) {
  { to_structure(value) } -> std::same_as<Structure>;
};

template <class T>
concept StructureAtom = HasStructure<T> || std::is_same_v<T, bool> || std::is_enum_v<T>;

template <class T>
inline constexpr bool kTiesAtoms = false;
template <class... Parts>
inline constexpr bool kTiesAtoms<std::tuple<Parts...>> =
    (StructureAtom<std::remove_cvref_t<Parts>> && ...);

template <class T>
concept FlatStructure = StructureAtom<T> || kTiesAtoms<decltype(std::declval<const T&>().fields())>;

template <class T>
inline constexpr bool kListsFlat = false;
template <FlatStructure T>
inline constexpr bool kListsFlat<std::vector<T>> = true;
template <FlatStructure T>
inline constexpr bool kListsFlat<std::optional<T>> = true;

// Only small values have one unasked, which keeps traces short: atoms, fields() that are all
// atoms, and vectors and optionals of these. Any other type gives nothing.
template <class T>
Structure structure_of(const T& value) {
  if constexpr (HasStructure<T>) {
    return to_structure(value);
  } else if constexpr (StructureAtom<T>) {
    return Structure(static_cast<std::uint64_t>(value));
  } else if constexpr (FlatStructure<T>) {
    return std::apply([](const auto&... part) { return Structure::list({structure_of(part)...}); },
                      value.fields());
  } else if constexpr (kListsFlat<T>) {
    std::vector<Structure> parts;
    if constexpr (requires { value.has_value(); }) {
      if (value.has_value()) parts.push_back(structure_of(*value));
    } else {
      for (const typename T::value_type& element : value) parts.push_back(structure_of(element));
    }
    return Structure::list(std::move(parts));
  } else {
    return {};
  }
}

}  // namespace walsim::sim
