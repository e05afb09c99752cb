// Properties of shared buffers, and what scenarios about them can require to happen.
#include "properties/buffers.hpp"

#include <fmt/core.h>

#include "properties/goal.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;

bool has_buffers(const sim::System& system) {
  return !servers_of(system).empty() && first_server(system).buffers > 0;
}

auto on_buffers(void (*watch)(sim::System&, const ServerView&)) {
  return [watch](sim::System& system) {
    if (!has_buffers(system)) return false;
    watch(system, first_server(system));
    return true;
  };
}

void watch_checksums(sim::System& system, const ServerView& server) {
  system.on<DataPageWritten>([](const DataPageWritten& event) {
    if (!event.has_checksum || event.page.pd_checksum == pg_checksum_page(event.page)) return;
    sim::fail("checksum-valid", fmt::format("{} is on disk with a wrong checksum: {}",
                                            event.buffer.name, verification_failure(event.page)));
  });
  system.on<PageImageLogged>([&server](const PageImageLogged& event) {
    if (event.checksummed == pg_checksum_page(event.image)) return;
    sim::fail("checksum-valid",
              fmt::format("the image of {} in WAL does not match its CRC: incorrect resource "
                          "manager data checksum in record at {}",
                          event.buffer.name, server.config.lsn_text(event.start)));
  });
}

// Where a transaction's records end; invalid until they are inserted.
struct Records {
  Lsn deletion;
  Lsn commit;

  bool operator==(const Records&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(deletion, commit); }
};

void watch_wal_before_data(sim::System& system, const ServerView& server) {
  auto& ghosts = system.make<sim::CellArray<Records>>(system, "ghost.records", server.transactions);
  const auto of = [&ghosts](TransactionId xid) -> auto& {
    return ghosts[static_cast<Size>(xid) - 1];
  };
  system.on<DeleteLogged>([of](const DeleteLogged& e) { of(e.xid).edit().deletion = e.end; });
  system.on<CommitLogged>([of](const CommitLogged& e) { of(e.xid).edit().commit = e.end; });
  system.on<DataPageWritten>([of, &server](const DataPageWritten& event) {
    const Lsn flushed = server.position(Position::flushed);
    const auto require = [&](Lsn end, std::string_view what, std::string_view record) {
      if (end.valid() && end <= flushed) return;
      sim::fail("wal-before-data",
                fmt::format("{} is on disk with {}, but {} {} and WAL is flushed only to {}",
                            event.buffer.name, what, record,
                            end.valid() ? "ends at " + to_string(end) : "is not inserted yet",
                            to_string(flushed)));
    };
    require(event.page.pd_lsn, "a new LSN", "its last record");
    for (const HeapTupleHeader& tuple : event.page.tuples) {
      if (tuple.t_xmax == TransactionId{}) continue;
      const Records& records = of(tuple.t_xmax).get();
      const std::string xid = "transaction " + to_string(tuple.t_xmax);
      require(records.deletion, "a deletion by " + xid, "its record");
      if (!tuple.has(HEAP_XMAX_COMMITTED)) continue;
      require(records.commit, "a hint that " + xid + " committed", "the commit record");
    }
  });
}

bool are_compatible(const LockCounts& holders) {
  if (holders.exclusive == 0) return holders.share_exclusive <= 1;
  return holders.exclusive == 1 && holders.share + holders.share_exclusive == 0;
}

// Counts the holders for itself, and never looks at the lock's own state.
void watch_lock_modes(sim::System& system, const ServerView& server) {
  auto& ghosts = system.make<sim::CellArray<LockCounts>>(system, "ghost.holders", server.buffers);
  system.on<ContentLockChanged>([&ghosts](const ContentLockChanged& event) {
    LockCounts& holders = ghosts[event.buffer.buf_id].edit();
    if (event.from != BufferLockMode::unlock) --holders[event.from];
    if (event.to != BufferLockMode::unlock) ++holders[event.to];
    if (are_compatible(holders)) return;
    sim::fail(
        "lock-modes-exclude",
        fmt::format("{} gets the {} lock on {}, whose holders are then {}", event.process.name,
                    to_string(event.to), event.buffer.name, to_string(holders)));
  });
}

const sim::Register<sim::Property> buffer_properties{
    {"checksum-valid", "Data pages on disk, and images of them in WAL, match their checksums",
     on_buffers(watch_checksums)},
    {"wal-before-data",
     "No data page reaches disk before the WAL of its changes, and of the commits that it hints",
     on_buffers(watch_wal_before_data)},
    {"lock-modes-exclude",
     "A content lock has one exclusive holder and no other, or at most one share-exclusive holder",
     on_buffers(watch_lock_modes)},
};

// Keeps the `attach` of a goal to systems with shared buffers.
template <class Attach>
auto in_pool(Attach attach) {
  return [attach](sim::System& system, sim::GoalId goal) {
    return has_buffers(system) && attach(system, goal);
  };
}

auto awaits(BufferLockMode mode) {
  return in_pool(
      reached_when<ContentLockAwaited>([mode](const auto& event) { return event.mode == mode; }));
}

bool hints_a_commit(const DataPageWritten& event) {
  return !event.page.tuples.empty() && event.page.tuples.front().has(HEAP_XMAX_COMMITTED);
}

bool meets_write(const ContentLockChanged& event) {
  return event.to == BufferLockMode::share && event.during_io;
}

const sim::Register<sim::Goal> buffer_goals{
    {"hint-set", "A hint bit was set on a tuple", in_pool(reached_by<HintSet>())},
    {"image-logged", "An image of a data page went into WAL",
     in_pool(reached_by<PageImageLogged>())},
    {"page-used-during-write", "A process share-locked a page that was being written out",
     in_pool(reached_when<ContentLockChanged>(meets_write))},
    {"page-read-back", "An evicted data page was read from disk",
     in_pool(reached_by<DataPageRead>())},
    {"transaction-awaited", "A deletion waited for another transaction",
     in_pool(reached_by<TransactionAwaited>())},
    {"commit-hint-written", "A page reached disk with a hint that a deletion committed",
     in_pool(reached_when<DataPageWritten>(hints_a_commit))},
    {"share-lock-awaited", "A process slept for a share lock", awaits(BufferLockMode::share)},
    {"share-exclusive-lock-awaited", "A process slept for a share-exclusive lock",
     awaits(BufferLockMode::share_exclusive)},
    {"exclusive-lock-awaited", "A process slept for an exclusive lock",
     awaits(BufferLockMode::exclusive)},
};

}  // namespace

void watch_lock_sleepers(sim::System& system) {
  system.on<ContentLockWaiterAsleep>([](const ContentLockWaiterAsleep& event) {
    LockCounts holders = event.holders;
    ++holders[event.mode];
    if (!are_compatible(holders)) return;
    sim::fail("no-lost-wakeup",
              fmt::format("{} sleeps although it could have the {} lock on {}, and no wakeup is on "
                          "its way",
                          event.process.name, to_string(event.mode), event.buffer.name));
  });
}

}  // namespace walsim::properties
