// Linux processes and their clients as a Subject. Time passes in the steps of one more process, the
// clock, whose wait a timeout ends.
#pragma once

#include <deque>
#include <map>

#include "sim/native/client.hpp"
#include "sim/native/kernel.hpp"
#include "sim/native/stacks.hpp"
#include "sim/run/subject.hpp"

namespace walsim::sim::native {

// A class that derives from this starts the programs, and judges what they do. It must call
// dismiss_clients() before anything that they use is destroyed.
class Machine : public Subject, protected Listener {
 public:
  Machine();

  [[nodiscard]] Readiness readiness(ProcessId id) const override;
  [[nodiscard]] std::optional<Pending> pending(ProcessId id) const override;
  [[nodiscard]] std::uint64_t site(ProcessId id) const override;
  [[nodiscard]] TraceStep describe(ProcessId id) override;
  [[nodiscard]] Hash shared_hash(std::optional<std::size_t> target) const override;
  [[nodiscard]] bool has_work_left() const override { return !is_over_; }
  void keep_effects(bool in_detail) override { is_in_detail_ = in_detail; }
  [[nodiscard]] std::vector<Effect> effects() const override { return effects_; }
  [[nodiscard]] std::optional<Effect> preemption_of(ProcessId id) override;
  [[nodiscard]] std::vector<Held> hand_over() override;

  [[nodiscard]] Kernel& kernel() { return kernel_; }
  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  [[nodiscard]] Duration now() const { return kernel_.now(); }

  Process& launch(const std::string& name, const Program& program);
  ProcessId add_client(const std::string& name, std::function<void()> body);

  // Ends its steps at these places too, as far as the program has them. "main+0x1c*2" stands for
  // the second time that it comes there since a system call.
  void set_breakpoints(Process& process, const Executable& code,
                       const std::vector<std::string>& places);

  // For a client.
  void wait(const ClientWait& wait);

  // After a judge has changed what a client's condition depends on.
  void reconsider_conditions() { have_conditions_changed_ = true; }

  // Runs everyone in turn, and the clock when they rest, with no step counted or scheduled. False
  // if `patience` runs out, in virtual time, or the run ends first.
  bool run_until(FunctionRef<bool()> done, Duration patience);

  // The same for only these, until they all wait.
  void run_aside(const std::vector<ProcessId>& few);

  // Adds a sentence to this step, with where `actor` is. It is only worked out for a trace.
  void note(std::string_view kind, FunctionRef<std::string()> sentence,
            const Process* actor = nullptr);

  // Such as "A (a.c:1) < B (b.c:2)": the innermost call, and the next few that matter.
  [[nodiscard]] std::string whereabouts(const Process& process);
  [[nodiscard]] Stacks& stacks() { return stacks_; }

  [[nodiscard]] ProcessId id_of(Process& process);
  [[nodiscard]] ProcessId running() const { return running_; }
  void fail(ProcessId who, Violation violation);
  void end() { is_over_ = true; }

 protected:
  // Nobody can go on before a timer runs out. Unless `is_still`, someone has kept taking naps.
  // False keeps the clients that wait for a rest waiting.
  virtual bool at_standstill(bool /*is_still*/) { return true; }

  // Until this gives one, a new process runs on as part of its parent's step.
  virtual std::optional<std::string> name_for(Process& child) { return child.name; }

  [[nodiscard]] virtual bool matters(const Frame& /*frame*/) const { return true; }

  // What is worth drawing. A trace has each change as a monitor's write.
  [[nodiscard]] virtual Values gauges() const { return {}; }

  // After each step of a process.
  virtual void stepped(Process& /*process*/) {}

  void dismiss_clients();

  void born(Process& child) override { newborn_.push_back(&child); }
  void became_ready(Process& process) override;
  void socket_changed(int descriptor) override { changed_sockets_.push_back(descriptor); }
  void ended(Process& process) override { stacks_.forget(process.tracee); }

 private:
  // A process or a client. The clock is neither.
  struct Actor {
    Process* process = nullptr;
    std::unique_ptr<Client> client{};
  };

  void perform(ProcessId id, Readiness how) override;
  bool watch(ProcessId /*id*/) override { return true; }

  ProcessId add_actor(const std::string& name, Actor actor);
  void act(ProcessId id);
  void name_newborn();
  void wake_clients(FunctionRef<bool(Client&)> is_due);
  void tick();
  [[nodiscard]] std::optional<Timeout> next_timeout() const;
  [[nodiscard]] TraceStep action_of(const Process& process) const;

  Kernel kernel_{*this};
  Stacks stacks_;
  std::deque<Actor> actors_;
  std::vector<ProcessId> clients_;
  std::map<const Process*, ProcessId> ids_;
  std::map<std::string, unsigned> namesakes_;
  std::map<Address, std::string> breakpoint_names_;
  std::deque<Process*> newborn_;
  std::vector<int> changed_sockets_;
  std::vector<Effect> effects_;
  std::map<std::string, std::string> last_gauges_;
  ProcessId running_{};
  Duration last_standstill_{};
  Duration leapt_{};  // since all were last at rest
  bool is_in_detail_ = false;
  bool is_over_ = false;
  bool have_conditions_changed_ = false;
  unsigned asides_ = 0;  // in progress, which leave no notes
};

}  // namespace walsim::sim::native
