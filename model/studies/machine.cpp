#include "model/studies/machine.hpp"

#include <fmt/core.h>

namespace walsim::model {
namespace {

constexpr std::chrono::minutes kLongestStall{10};
constexpr std::uint64_t kTurnsBetweenPolls = 4096;

// Each use of chance has numbers of its own, so that a variant changes only what it must.
sim::Jitter jitter_for(const Trial& trial, std::string_view use) {
  return {sim::mix_bytes(trial.seed, use.data(), use.size()),
          trial.settings.number("jitter_percent")};
}

sim::Duration share_of(sim::Duration per_page, Size bytes) {
  return per_page * static_cast<std::int64_t>(bytes) / std::int64_t{XLOG_BLCKSZ};
}

template <class Matches>
bool any_frame(const sim::Context& context, const Matches& matches) {
  for (const sim::Frame* frame = context.frame; frame != nullptr; frame = frame->caller) {
    if (frame->function != nullptr && matches(*frame->function)) return true;
  }
  return false;
}

}  // namespace

Machine::Machine(const Server& primary, const Server* standby, const Trial& trial)
    : costs(trial.settings),
      run_(primary.system),
      clock_(run_, costs.scheduler, jitter_for(trial, "scheduler")),
      geometry_(primary.config.geometry),
      direct_io_(trial.settings.has("debug_io_direct") && trial.settings.flag("debug_io_direct")),
      cancelled_(trial.cancelled),
      primary_hardware_{{costs.cores}, {costs.disk, jitter_for(trial, "disk")}},
      standby_hardware_{{costs.cores}, {costs.disk, jitter_for(trial, "other disk")}},
      residents_(run_.system().processes().size()),
      calls_(sim::FunctionBase::all().size()) {
  run_.call_counts = calls_.data();
  house(primary, primary_hardware_, true);
  if (standby != nullptr) {
    const bool shares = trial.settings.text("standby_host") == "same";
    house(*standby, shares ? primary_hardware_ : standby_hardware_, false);
  }
  price_events();
  run_.system().on<fact::ErrorRaised>([this](const fact::ErrorRaised& event) {
    if (error_.empty()) error_ = event.process.name + ": " + event.error.message;
  });
}

void Machine::house(const Server& server, Hardware& hardware, bool is_primary) {
  for (const auto& proc : server.procs) {
    const sim::ProcessId id = proc->id;
    Resident& resident = residents_[index(id)] = {&hardware, is_primary};
    clock_.place(id, hardware.cores);
    run_.system().replace_body(id, [&resident, body = run_.system().body(id)] {
      resident.context = sim::current;
      body();
    });
  }
}

// What a step's kind of work does not tell, such as a size, is priced by an event.
void Machine::price_events() {
  sim::System& model = run_.system();
  model.on<CpuSpent>([this](const CpuSpent& event) { charge(event.time); });
  model.on<RecordReserved>(
      [this](const RecordReserved& event) { charge_copy(event.record.xl_tot_len); });
  model.on<fact::RingPageInitialized>(
      [this](const fact::RingPageInitialized&) { charge(costs.page_copy); });
  model.on<fact::SegmentZeroed>([this](const fact::SegmentZeroed&) {
    wait_for_disk(
        resident_->hardware->disk.write(elapsed(), geometry_.wal_segment_size / XLOG_BLCKSZ, true));
  });
  model.on<RingRead>([this](const RingRead& event) { charge_copy(event.count); });
  model.on<FileRead>([this](const FileRead& event) { read_file(event.start, event.count); });
  model.on<FileClosed>([this](const FileClosed&) { charge(costs.system_call); });
  model.on<fact::WalWritten>(
      [this](const fact::WalWritten& event) { write_file(event.start, event.count, direct_io_); });
  model.on<RecordAccepted>([this](const RecordAccepted& event) {
    charge_copy(event.record.xl_tot_len);
    if (&event.backend.proc == event.backend.server.startupProc) return;
    charge(costs.decode_record + share_of(costs.decode_per_page, event.record.xl_tot_len));
  });
  model.on<fact::StandbyReplayed>(
      [this](const fact::StandbyReplayed&) { charge(costs.replay_record); });
  model.on<WalSent>([this](const WalSent& event) {
    if (event.bytes != nullptr) charge_copy(event.bytes->end() - event.bytes->start());
  });

  // A walreceiver never uses direct I/O. It writes one stream, from the first segment's start.
  auto& received = model.make<Lsn>(geometry_.segment_start(InitialWal{}.segment));
  model.on<fact::StandbyWalChanged>([this, &received](const fact::StandbyWalChanged& event) {
    if (!event.erased)
      write_file(std::exchange(received, received + event.count), event.count, false);
  });
}

void Machine::price_step(sim::ProcessId id) {
  const sim::Step& step = *run_.process(id).next();
  resident_ = &residents_[index(id)];
  target_ = step.cell;
  if (resident_->hardware == nullptr) return;
  switch (step.work) {
    case sim::Work::access:
      return charge(costs.memory_access);
    case sim::Work::spinlock:
      ++spinlocks_;
      if (any_frame(*resident_->context, [](const auto& each) { return &each == &WalSndWakeup; })) {
        ++resident_->wakeup_spinlocks;
      }
      return charge(costs.atomic_operation);
    case sim::Work::atomic:
    case sim::Work::lock:
      return charge(costs.atomic_operation);
    case sim::Work::system_call:
      return charge(costs.system_call);
    case sim::Work::send:
      return charge(costs.socket_send);
    case sim::Work::fsync:
      return sync_file();
    case sim::Work::none:
      return;
  }
}

void Machine::tell_watches(sim::ProcessId id) {
  for (CallWatch& watch : watches_) {
    for (; watch.seen < calls_[watch.function]; ++watch.seen) watch.handler(id);
  }
}

void Machine::on_call(std::string_view function, std::function<void(sim::ProcessId)> handler) {
  const auto& all = sim::FunctionBase::all();
  const auto found = std::find_if(all.begin(), all.end(),
                                  [&](const auto* each) { return each->name() == function; });
  if (found == all.end()) throw sim::ModelError(fmt::format("there is no function {}", function));
  watches_.push_back({(*found)->id(), 0, std::move(handler)});
}

bool Machine::is_inside(sim::ProcessId id, std::string_view function) const {
  return any_frame(*residents_[index(id)].context,
                   [&](const sim::FunctionBase& each) { return each.name() == function; });
}

void Machine::charge_copy(Size bytes) { charge(share_of(costs.page_copy, bytes)); }

void Machine::wait_for_disk(sim::Duration done) {
  if (done > elapsed()) clock_.stall_until(done);
}

sim::Extent Machine::extent(Lsn start, Size count) const {
  const Size offset = geometry_.XLogSegmentOffset(start);
  return {target_->id(), offset / XLOG_BLCKSZ, (offset + count + XLOG_BLCKSZ - 1) / XLOG_BLCKSZ};
}

// Readers never use direct I/O, but they find no page in the cache that was written with it.
void Machine::read_file(Lsn start, Size count) {
  charge_copy(count);
  const std::uint64_t missing = page_cache_.read(extent(start, count));
  if (missing == 0) return;
  ++disk_reads_;
  wait_for_disk(resident_->hardware->disk.read(elapsed(), missing));
}

void Machine::write_file(Lsn start, Size count, bool direct) {
  const sim::Extent pages = extent(start, count);
  if (direct) {
    page_cache_.bypass(pages);
    wait_for_disk(resident_->hardware->disk.write(elapsed(), pages.blocks(), false));
  } else {
    page_cache_.write(pages);
    charge_copy(count);
  }
}

void Machine::sync_file() {
  if (resident_->on_primary &&
      any_frame(*resident_->context, [](const auto& each) { return each.name() == "XLogWrite"; })) {
    ++fsyncs_;
  }
  charge(costs.system_call);
  wait_for_disk(resident_->hardware->disk.write(elapsed(), page_cache_.sync(target_->id()), true));
}

std::string Machine::run_until(sim::FunctionRef<bool()> finished) {
  std::uint64_t turns = 0;
  const auto stalled = [&] { return elapsed() - last_progress_ > kLongestStall; };
  const bool stopped = clock_.run([&] {
    if (turns++ % kTurnsBetweenPolls == 0 && cancelled_()) return true;
    return !error_.empty() || finished() || stalled();
  });
  if (error_.empty() && (!stopped || stalled())) {
    return fmt::format("the workload is stuck after {:.6f} s", seconds(last_progress_));
  }
  return error_;
}

void Machine::add_metrics(Metrics& metrics) const {
  std::uint64_t in_wakeups = 0;
  for (const Resident& resident : residents_) in_wakeups += resident.wakeup_spinlocks;
  add_count(metrics, "fsyncs", fsyncs_);
  add_count(metrics, "disk_reads", disk_reads_);
  add_count(metrics, "spinlocks", spinlocks_);
  add_count(metrics, "wakeup_spinlocks", in_wakeups);
  add_count(metrics, "latch_sets", calls_[SetLatch.id()]);
  add_count(metrics, "context_switches", clock_.context_switches());
  metrics.push_back({"virtual_seconds", seconds(elapsed())});
}

}  // namespace walsim::model
