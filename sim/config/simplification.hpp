// Changes to a model that lose behaviour to make a search smaller. Each is a setting, and is made
// last, once it is known that no property, event or patch needs what it takes away.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/config/settings.hpp"
#include "sim/process/system.hpp"

namespace walsim::sim {

struct Simplification {
  std::string setting;
  std::string loss;                               // completes "... needs", as in "needs wakeups"
  std::function<bool(const System&)> is_watched;  // by the monitors added so far
  std::function<bool(const Patch&)> hides;        // so that it would not be checked in full
  std::function<void(System&)> apply;
  std::string obstacle{};  // something among the settings that rules it out
};

// Whether the patch changes one of these functions, or what one of them calls.
bool concerns(const Patch& patch, std::initializer_list<const FunctionBase*> functions);

template <class... Events>
bool monitors_any(const System& system) {
  return (!system.monitors(detail::type_id<Events>()).empty() || ...);
}

// The values are off, on, and auto: on where it is sound and pays.
Setting simplifying_setting(std::string name, std::string summary);

// Turns each auto into off. Random runs have nothing to gain from them.
void decline_simplifications(Settings& settings);

// The ones that a system is to get.
class Simplifications {
 public:
  static Simplifications& of(System& system) { return system.find_or_make<Simplifications>(); }

  void offer(const Settings& settings, bool pays, Simplification simplification);

  // Gives up those that `newcomer` has just come to need. Throws InputError if one is switched on.
  void make_way_for(const System& system, std::string_view newcomer);

  void apply(System& system);

 private:
  struct Offer : Simplification {
    bool is_required;
  };

  static void give_up(const Offer& offer, std::string_view cause);

  std::vector<Offer> offers_;
};

}  // namespace walsim::sim
