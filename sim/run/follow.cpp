#include "sim/run/follow.hpp"

namespace walsim::sim {

void follow_witness(Subject& run, const Witness& witness, Steer steer) {
  if (witness.loop_start) run.expect_loop();
  run.start();
  follow_schedule(run, witness.schedule, [&](std::size_t number, Move& move) {
    if (number == witness.loop_start) run.begin_loop();
    return !steer || steer(number, move);
  });
}

void conclude(Subject& run, Moment moment) {
  if (run.violation() || moment == Moment::step) return;
  if (moment == Moment::loop) {
    run.close_loop();
  } else if (run.at_rest()) {
    run.check_at_rest();
    if (moment == Moment::deadlock) run.check_deadlock();
  }
}

std::optional<Violation> confirm_witness(Subject&& run, Witness& witness) {
  follow_witness(run, witness);
  conclude(run, witness.loop_start ? Moment::loop : Moment::rest);
  if (run.violation() && run.moment() != Moment::loop) {
    witness.schedule.resize(run.steps());
    witness.loop_start.reset();
  }
  return run.violation();
}

}  // namespace walsim::sim
