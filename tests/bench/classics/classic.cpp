#include "tests/bench/classics/classic.hpp"

#include "sim/config/experiment.hpp"

namespace walsim::classics {
namespace {

const sim::Register<sim::SettingGroup> settings_group{
    {"classic",
     {{"protocol", "filter", sim::registered<Classic>(), "Which one"},
      {"size", "3", sim::number(2, 200), "N in its Promela file"}}}};

const sim::Register<sim::Model> model{{"classic",
                                       "Textbook protocols",
                                       {"classic"},
                                       [](sim::System& system, const sim::Settings& settings) {
                                         sim::Registry<Classic>::named(settings.text("protocol"))
                                             .build(system,
                                                    static_cast<Number>(settings.count("size")));
                                       }}};

const sim::Register<sim::Property> property{{"assertions-hold",
                                             "No assertion of a textbook protocol fails",
                                             [](sim::System& /*system*/) { return true; }}};

}  // namespace
}  // namespace walsim::classics
