#include "model/studies/clients.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/systems/sessions.hpp"

namespace walsim::model {
namespace {

constexpr Size kCommitBytes = 34;
constexpr std::int64_t kLargestTransaction = std::int64_t{256} << 20U;
constexpr std::int64_t kMostTransactions = 1'000'000'000;

// As debug_io_direct is written in postgresql.conf, or on or off. Only "wal" matters here.
sim::SettingType direct_io_type() {
  return {[] { return "wal or on; '' or off"; },
          [](std::string_view text) {
            const sim::SettingType word = sim::one_of({"on", "off", "wal", "data", "wal_init"});
            bool wal = false;
            for (const std::string_view each : sim::split(text, ",")) {
              const std::string name = each.empty() ? "off" : sim::setting_text(word.parse(each));
              wal = wal || name == "wal" || name == "on";
            }
            return wal;
          }};
}

const sim::Register<sim::SettingGroup> load_settings{
    {"load",
     {
         {"clients", "4", sim::number(1, 8192), "Connections that run transactions"},
         {"transactions", "0", sim::number(0, kMostTransactions),
          "The length of a run, over all clients; with 0 it follows their number"},
         {"commit_rate", "0", sim::number(0, 100'000'000),
          "Transactions a second, at random times as with pgbench --rate; 0 is flat out"},
         {"transaction_size", "200", sim::size_in(1, kCommitBytes, kLargestTransaction),
          "The WAL of one transaction, on average"},
         {"record_sizes", "equal", sim::one_of({"equal", "exponential"}),
          "Records are all alike, or vary around their mean, as page images make them"},
         {"transaction_records", "2", sim::number(2, 1'000'000),
          "The records that this is split into, the commit record included"},
         {"lag", "0", sim::size_in(1024, 0, std::int64_t{1} << 30U),
          "How far the walsenders' consumers stay behind the flush position; a standby never does"},
         {"debug_io_direct", "off", direct_io_type(), "The primary writes WAL past the page cache"},
     }}};

// By default enough for a steady state, which takes several rounds of all clients.
Size transactions_of(const sim::Settings& settings) {
  const Size clients = settings.count("clients");
  const Size asked = settings.count("transactions");
  if (asked == 0) return std::max(std::clamp<Size>(32 * clients, 1000, 12'288), 4 * clients);
  if (asked >= clients) return asked;
  throw sim::InputError(fmt::format(
      "transactions is {}, which is less than one for each of {} clients", asked, clients));
}

Size change_bytes_of(const sim::Settings& settings) {
  const Size changes = settings.count("transaction_records") - 1;
  const Size bytes = (settings.count("transaction_size") - kCommitBytes) / changes;
  if (bytes >= SizeOfXLogRecord) return bytes;
  throw sim::InputError(fmt::format("transaction_size must be at least {} for {} records",
                                    kCommitBytes + changes * SizeOfXLogRecord, changes + 1));
}

std::int64_t exponential(sim::Random& random, double mean) {
  const double uniform = static_cast<double>((random.next() >> 11U) + 1) * 0x1p-53;
  return std::llround(-std::log(uniform) * mean);
}

Clients& clients_of(const Backend& me) { return *me.server.system.find<Clients>(); }

}  // namespace

Clients::Clients(Server& primary, Machine& machine, const Trial& trial)
    : machine_(machine),
      random_(trial.seed),
      clients_(trial.settings.count("clients")),
      transactions_(transactions_of(trial.settings)),
      commit_rate_(trial.settings.count("commit_rate")),
      changes_(trial.settings.count("transaction_records") - 1),
      change_bytes_(change_bytes_of(trial.settings)),
      sizes_vary_(trial.settings.text("record_sizes") == "exponential"),
      lag_(trial.settings.count("lag") * 1024),
      running_(primary.system, "clients running", clients_) {
  primary.system.replace(PostgresMain,
                         [](Backend& me, const Operations&) { clients_of(me).run_client(me); });
  if (lag_ == 0) return;
  if (trial.settings.count("walsenders") == 0) {
    throw sim::InputError("lag holds back the consumers of `walsenders`, of which there are none");
  }
  primary.system.replace(pq_flush, [](WalSender& sender, Lsn end) {
    pq_flush.original(sender, end);
    if (sender.client != nullptr) return;
    clients_of(sender.me).hold_back(sender.me, end);
    // A socket that drains starts another round, so a sender does not sleep on an old limit.
    if (sender.kind == ReplicationKind::physical) SetLatch(sender.me.proc.procLatch);
  });
}

// Transactions are drawn in one order, whichever client is free, so every variant gets the same.
void Clients::run_client(Backend& me) {
  const Costs& costs = machine_.costs;
  const sim::Duration snapshot = costs.snapshot_per_client * static_cast<std::int64_t>(clients_);
  while (begun_ < transactions_) {
    ++begun_;
    sim::Random random(random_.next());
    if (commit_rate_ > 0) {
      due_ += sim::Duration(exponential(random, 1e9 / static_cast<double>(commit_rate_)));
    }
    const sim::Duration began = std::max(due_, machine_.elapsed());
    const sim::Duration pause = began - machine_.elapsed() + costs.client_round_trip;
    machine_.note_progress(pause);
    sim::sleep({"the client", pause});
    sim::Jitter jitter(random.next(), costs.jitter_percent);
    sim::report(CpuSpent{jitter(costs.transaction) + snapshot});
    run_transaction(me, random, began);
  }
  running_.update([](Size& count) { --count; });
}

void Clients::run_transaction(Backend& me, sim::Random& random, sim::Duration began) {
  for (Size i = 0; i < changes_; ++i) {
    sim::report(CpuSpent{machine_.costs.insert_record});
    XLogInsert(me, RecordKind::MESSAGE, record_size(random));
  }

  const sim::Duration committing = machine_.elapsed();
  const Lsn end = RecordTransactionCommit(me, kCommitBytes, me.config.synchronous_commit);
  last_commit_ = std::max(last_commit_, end);
  last_commit_time_ = machine_.elapsed();
  commit_latency_.add(machine_.elapsed() - committing);
  transaction_latency_.add(machine_.elapsed() - began);
  machine_.note_progress();
}

Size Clients::record_size(sim::Random& random) const {
  if (!sizes_vary_) return change_bytes_;
  const auto mean_data = static_cast<double>(change_bytes_ - SizeOfXLogRecord);
  return SizeOfXLogRecord +
         static_cast<Size>(std::min(exponential(random, mean_data), kLargestTransaction));
}

// The consumer's socket stays full until it is `lag` behind again, or the load has ended.
void Clients::hold_back(const Backend& me, Lsn sent) const {
  const sim::Cell<Lsn>& flushed = me.XLogCtl.logFlushResult;
  sim::wait({.operation = "wait for the consumer",
             .ready = [&] { return flushed.get() >= sent + lag_ || finished(); }});
}

void Clients::add_metrics(Metrics& metrics) const {
  const auto commits = static_cast<double>(commit_latency_.count());
  metrics.push_back({"commits", commits});
  metrics.push_back({"tps", commits > 0 ? commits / seconds(last_commit_time_) : 0});
  add_latencies(metrics, "commit", commit_latency_);
  add_latencies(metrics, "transaction", transaction_latency_);
}

}  // namespace walsim::model
