// The hardware under a study's servers: it prices each step of the model, and counts the steps.
#pragma once

#include <algorithm>
#include <functional>
#include <string_view>
#include <vector>

#include "model/postgres/postgres.hpp"
#include "model/studies/costs.hpp"
#include "model/studies/metrics.hpp"
#include "sim/process/execution.hpp"

namespace walsim::model {

// The process spends this long on something that the model leaves out, such as running a query.
struct CpuSpent {
  sim::Duration time;
};

// Runs the system under a virtual clock. The servers and the trial must outlive it, and the system
// must not run without it, as its monitors stay there.
class Machine : sim::Pinned {
 public:
  // Call it once the system is built. `standby` may be null.
  Machine(const Server& primary, const Server* standby, const Trial& trial);

  // Calls `handler` after each step in which a process entered the model's function of this name.
  void on_call(std::string_view function, std::function<void(sim::ProcessId)> handler);

  // Whether the process is inside the model's function of this name.
  [[nodiscard]] bool is_inside(sim::ProcessId id, std::string_view function) const;

  // Runs until `finished()`. Returns what went wrong, if the server raised an error or got stuck.
  std::string run_until(sim::FunctionRef<bool()> finished);

  // The current step keeps its core for this much longer.
  void charge(sim::Duration time) { clock_.charge(time); }
  [[nodiscard]] sim::Duration elapsed() const { return clock_.elapsed(); }

  // Says that the workload is not stuck, and will not be while it pauses for `pause`.
  void note_progress(sim::Duration pause = {}) {
    last_progress_ = std::max(last_progress_, elapsed() + pause);
  }

  void add_metrics(Metrics& metrics) const;
  [[nodiscard]] std::uint64_t wakeup_spinlocks(sim::ProcessId id) const {
    return residents_[index(id)].wakeup_spinlocks;
  }

  const Costs costs;

 private:
  struct Hardware {
    sim::Cores cores;
    sim::Disk disk;
  };

  // A process, and where it runs. One of no server has no hardware, and its steps cost nothing.
  struct Resident {
    Hardware* hardware = nullptr;
    bool on_primary = false;
    const sim::Context* context = nullptr;
    std::uint64_t wakeup_spinlocks = 0;
  };

  struct CallWatch {
    std::size_t function;
    std::uint64_t seen;
    std::function<void(sim::ProcessId)> handler;
  };

  struct Meter final : sim::Observer {
    explicit Meter(Machine& owner) : Observer(owner.run_), machine(owner) {}
    void before_step(sim::ProcessId id) override { machine.price_step(id); }
    void after_step(sim::ProcessId id) override { machine.tell_watches(id); }
    Machine& machine;
  };

  void house(const Server& server, Hardware& hardware, bool is_primary);
  void price_events();
  void price_step(sim::ProcessId id);
  void tell_watches(sim::ProcessId id);

  void charge_copy(Size bytes);
  void wait_for_disk(sim::Duration done);
  [[nodiscard]] sim::Extent extent(Lsn start, Size count) const;
  void read_file(Lsn start, Size count);
  void write_file(Lsn start, Size count, bool direct);
  void sync_file();

  sim::Execution run_;
  sim::Clock clock_;
  Meter meter_{*this};
  const Geometry geometry_;
  const bool direct_io_;
  sim::FunctionRef<bool()> cancelled_;
  Hardware primary_hardware_;
  Hardware standby_hardware_;
  sim::PageCache page_cache_;
  std::vector<Resident> residents_;
  std::vector<std::uint64_t> calls_;
  std::vector<CallWatch> watches_;

  // Of the step being taken.
  Resident* resident_ = nullptr;
  const sim::CellBase* target_ = nullptr;

  std::string error_;
  sim::Duration last_progress_{};
  std::uint64_t spinlocks_ = 0;
  std::uint64_t fsyncs_ = 0;
  std::uint64_t disk_reads_ = 0;
};

}  // namespace walsim::model
