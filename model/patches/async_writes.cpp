// A proposal: an I/O worker completes the writes of data pages. The kernel takes the bytes only
// then, however long ago the write was submitted.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

// A write that has been submitted. It owns a pin and the content lock until it is complete.
struct PendingWrite {
  Size buf_id = 0;
  BufferLockMode lockmode{};
  std::optional<DataPage> copy{};

  bool operator==(const PendingWrite&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(buf_id, lockmode, copy); }
};

using IoQueue = sim::Cell<std::vector<PendingWrite>>;

void submit_write(BufferUser& me, BufferDesc& buf, const std::optional<DataPage>& copy) {
  auto& queue = me.pool.server.shmem<IoQueue>();
  sim::atomic({.operation = "submit", .cell = &queue}, [&] {
    ++buf.state.edit().refcount;
    sim::report(fact::BufferAtomics{AtomicsFor::pin, 1});
    queue.edit().push_back({buf.buf_id, me.lockmode.peek(), copy});
    me.lockmode = BufferLockMode::unlock;
    note_buffer("write", buf, "submits the write of {}, which keeps the lock until it is done");
  });
}

SIM_FUNCTION(void, IoWorkerMain, BufferUser& me) {
  auto& queue = me.pool.server.shmem<IoQueue>();
  const auto has_work = [&] { return !queue.get().empty(); };
  for (;;) {
    sim::at("idle");
    const PendingWrite write =
        sim::atomic({.operation = "dequeue", .cell = &queue, .ready = has_work, .idle = true}, [&] {
          PendingWrite first = queue.get().front();
          queue.edit().erase(queue.edit().begin());
          return first;
        });
    BufferDesc& buf = me.pool.buffers[write.buf_id];
    me.lockmode = write.lockmode;
    smgrwrite(me, buf, write.copy);
    TerminateBufferIO(me, buf);
    BufferLockUnlock(me, buf);
    ReleaseBuffer(me, buf);
  }
}

void apply_async_writes(Server& server, const sim::Settings& settings) {
  if (!settings.flag("async_writes")) return;
  sim::System& system = server.system;
  server.ShmemInitStruct<IoQueue>(system, "io_queue");
  server.shmem<BufferPool>().spawn("ioworker", [](BufferUser& me) { IoWorkerMain(me); });

  system.replace_in(FlushBuffer, smgrwrite, submit_write);
  system.leave_out(FlushBuffer, TerminateBufferIO);
  system.replace(BufferLockUnlock, [](BufferUser& me, BufferDesc& buf) {
    if (me.lockmode != BufferLockMode::unlock) BufferLockUnlock.original(me, buf);
  });
  system.replace(CheckPointBuffers, [](BufferUser& me) {
    CheckPointBuffers.original(me);
    for (BufferDesc& buf : me.pool.buffers) WaitIO(me, buf);
  });
}

const RegisterPatch async_writes_patch{
    {{{"async_writes", "off", sim::flag(), "An I/O worker completes the writes of data pages"}},
     apply_async_writes,
     "shared-buffers",
     Counts::always}};

}  // namespace
}  // namespace walsim::model
