#include "sim/native/sites.hpp"

#include <fmt/core.h>

namespace walsim::sim::native {
namespace {

template <class Container>
const auto& any_of(const Container& container, Random& random) {
  return *std::next(container.begin(), random.below(container.size()));
}

}  // namespace

bool SharedSites::learn(const std::string& kind, const Process& process, const Executable& code,
                        const Access& access) {
  const Site site = process.site_of(access.instruction, code);
  const std::optional<Site> call =
      access.caller != 0 ? code.call_before(process.site_of(access.caller, code)) : std::nullopt;
  if (call || code.has_code_at(site)) by_kind[kind].insert(call.value_or(site));
  return call.has_value();
}

std::vector<std::string> SharedSites::draw(std::size_t count, const Executable& code,
                                           Random& random) const {
  std::set<Site> chosen;
  for (std::size_t i = 0; i < count && !by_kind.empty(); ++i) {
    chosen.insert(any_of(any_of(by_kind, random).second, random));
  }
  std::vector<std::string> places;
  for (const Site site : chosen) {
    unsigned pass = 1;
    while (random.below(3) == 0) ++pass;
    places.push_back(code.name_of(site) + (pass > 1 ? fmt::format("*{}", pass) : ""));
  }
  return places;
}

std::vector<Site> SharedSites::within(std::string_view function, const Executable& code) const {
  std::vector<Site> found;
  const Site start = code.function(function).value_or(Site{});
  for (const auto& [kind, sites] : by_kind) {
    for (auto site = sites.lower_bound(start);
         site != sites.end() && code.is_within(*site, function); ++site)
      found.push_back(*site);
  }
  return found;
}

}  // namespace walsim::sim::native
