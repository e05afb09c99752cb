// Properties that say that the server keeps running.
#include "properties/on_server.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;

void watch_panics(ServerView& server) {
  on<ErrorRaised>(server, [](const ErrorRaised& event) {
    if (event.error.cause == Cause::impossible) sim::fail("no-panic", event.error.message);
  });
}

const sim::Register<sim::Property> progress_properties{
    {"no-deadlock",
     "No process with work left is blocked for ever, or until it crashes; a wait with a timeout is "
     "not blocked",
     [](sim::System& system) {
       system.forbid_deadlock("no-deadlock");
       return true;
     }},
    {"no-panic", "Nobody raises a PANIC, or an error that correct code cannot reach",
     on_every_server(watch_panics)},
};

}  // namespace
}  // namespace walsim::properties
