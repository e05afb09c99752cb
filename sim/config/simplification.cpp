#include "sim/config/simplification.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/errors.hpp"

namespace walsim::sim {

bool concerns(const Patch& patch, std::initializer_list<const FunctionBase*> functions) {
  return std::ranges::any_of(functions, [&](const FunctionBase* function) {
    return patch.function == function || patch.caller == function;
  });
}

Setting simplifying_setting(std::string name, std::string summary) {
  return {std::move(name), "off", one_of({"off", "on", "auto"}), std::move(summary),
          Role::simplification};
}

void decline_simplifications(Settings& settings) {
  for (const auto& [name, entry] : settings.entries()) {
    if (entry.setting->role == Role::simplification && settings.text(name) == "auto") {
      settings.set(name, "off");
    }
  }
}

void Simplifications::offer(const Settings& settings, bool pays, Simplification simplification) {
  const std::string& value = settings.text(simplification.setting);
  if (value == "off" || (value == "auto" && !pays)) return;
  Offer offer{std::move(simplification), value == "on"};
  if (!offer.obstacle.empty()) return give_up(offer, offer.obstacle);
  offers_.push_back(std::move(offer));
}

void Simplifications::give_up(const Offer& offer, std::string_view cause) {
  if (!offer.is_required) return;
  throw InputError(
      fmt::format("{0}=on is unsound with {1}, which needs {2}. Set {0} to auto or off",
                  offer.setting, cause, offer.loss));
}

void Simplifications::make_way_for(const System& system, std::string_view newcomer) {
  std::erase_if(offers_, [&](const Offer& offer) {
    if (!offer.is_watched(system)) return false;
    give_up(offer, newcomer);
    return true;
  });
}

void Simplifications::apply(System& system) {
  std::erase_if(offers_, [&](const Offer& offer) {
    const auto patch = std::ranges::find_if(system.patches(), offer.hides);
    if (patch != system.patches().end()) give_up(offer, patch->name);
    return patch != system.patches().end();
  });
  for (const Offer& offer : offers_) {
    system.credit_patches_to(offer.setting, false);
    offer.apply(system);
  }
  system.credit_patches_to("");
}

}  // namespace walsim::sim
