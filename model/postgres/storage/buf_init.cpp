// storage/buffer/buf_init.c
#include "model/postgres/postgres.hpp"
#include "sim/base/text.hpp"

namespace walsim::model {

BufferDesc::BufferDesc(sim::System& system, BufferTag tag, const DataPage& contents)
    : BufferTag(std::move(tag)),
      state(system, name + ".state"),
      lock_waiters(system, name + ".lock_waiters"),
      page(system, name + ".page", contents),
      on_disk(system, name + ".on_disk", contents) {}

BufferPool::BufferPool(Server& its_server, const BufferConfig& settings, Size processes,
                       Size transactions)
    : server(its_server),
      config(settings),
      semaphores(server.system, "semaphore", processes),
      pg_xact(server.system, "pg_xact", transactions),
      RedoRecPtr(server.system, "RedoRecPtr", server.first_checkpoint()) {
  const auto add = [&](std::string name, DataPage page) {
    page.pd_lsn = RedoRecPtr.get();
    page.pd_checksum = pg_checksum_page(page);
    buffers.emplace_back(server.system, BufferTag{buffers.size(), std::move(name)}, page);
  };
  const HeapTupleHeader tuple{.t_infomask = config.hinted ? HEAP_XMIN_COMMITTED : std::uint16_t{}};
  for (Size block = 0; block < config.heap_pages; ++block) {
    add(fmt::format("heap[{}]", block), {.tuples = std::vector(config.tuples_per_page, tuple)});
  }
  add("fsm[0]", {.fp_next_slot = 1});
  server.buffers = buffers.size();
  server.transactions = transactions;
}

void BufferPool::spawn(const std::string& name, std::function<void(BufferUser&)> main) {
  server.spawn(name, [this, main = std::move(main)](Backend& backend) {
    BufferUser me{backend, *this};
    main(me);
  });
}

std::string to_string(const BufferState& state) {
  std::string text = fmt::format("refcount {}, {}", state.refcount, to_string(state.lock));
  if (!state.BM_VALID) text += ", not valid";
  if (state.BM_DIRTY) text += ", DIRTY";
  if (state.BM_JUST_DIRTIED) text += ", JUST_DIRTIED";
  if (state.BM_IO_IN_PROGRESS) text += ", IO_IN_PROGRESS";
  if (state.BM_LOCK_HAS_WAITERS) text += ", HAS_WAITERS";
  if (state.BM_LOCK_WAKE_IN_PROGRESS) text += ", WAKE_IN_PROGRESS";
  return text;
}

std::string to_string(const LockWaiter& waiter) {
  return fmt::format("proc {} for {}", static_cast<unsigned>(waiter.proc),
                     to_string(waiter.lwWaitMode));
}

}  // namespace walsim::model
