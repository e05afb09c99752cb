// Lists that any source file, in this program or outside it, can add to before main() runs.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/errors.hpp"
#include "sim/base/hooks.hpp"
#include "sim/base/text.hpp"

namespace walsim::sim {

// An Entry has a `name`, and a static `kind` that error messages call it by.
template <class Entry>
class Registry {
 public:
  // In order of name, so that nothing depends on the order of linking.
  static const std::vector<Entry>& all() { return entries(); }

  static void add(Entry entry) {
    const auto by_name = [](const Entry& a, const Entry& b) { return a.name < b.name; };
    const auto place = std::upper_bound(entries().begin(), entries().end(), entry, by_name);
    entries().insert(place, std::move(entry));
  }

  static std::vector<std::string> names() {
    std::vector<std::string> list;
    for (const Entry& entry : all()) list.emplace_back(entry.name);
    return list;
  }

  // In any letter case. Throws InputError, with a suggestion, if there is none.
  static const Entry& named(std::string_view name) {
    const std::string wanted = lowercase(trim(name));
    for (const Entry& entry : all()) {
      if (lowercase(entry.name) == wanted) return entry;
    }
    throw InputError(unknown_name(Entry::kind, name, names()));
  }

 private:
  static std::vector<Entry>& entries() {
    static std::vector<Entry> list;
    return list;
  }
};

// At namespace scope: `const Register<Property> properties{{...}, {...}};`
template <class Entry>
struct Register {
  Register(std::initializer_list<Entry> entries) {
    const HookScope not_worth_watching(nullptr);
    for (const Entry& entry : entries) Registry<Entry>::add(entry);
  }
};

}  // namespace walsim::sim
