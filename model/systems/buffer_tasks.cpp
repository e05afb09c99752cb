#include "model/systems/buffer_tasks.hpp"

#include <array>

#include "sim/base/errors.hpp"
#include "sim/base/text.hpp"

namespace walsim::model {
namespace {

constexpr Size kMostTasks = 10'000;

template <class Visit>
void for_each_heap_page(BufferUser& me, const Visit& visit) {
  for (Size block = 0; block < me.pool.config.heap_pages; ++block) {
    sim::at("block", block);
    BufferDesc& buf = me.pool.buffers[block];
    ReadBuffer(me, buf);
    visit(buf);
    ReleaseBuffer(me, buf);
  }
}

// Each visits every tuple of the table: with one lock for each page, or with one for each tuple, as
// through a perfectly correlated index.
SIM_FUNCTION(void, SeqScan, BufferUser& me) {
  for_each_heap_page(me, [&](BufferDesc& buf) { heap_prepare_pagescan(me, buf); });
}

SIM_FUNCTION(void, IndexScan, BufferUser& me) {
  for_each_heap_page(me, [&](BufferDesc& buf) {
    for (Size i = 0; i < me.pool.config.tuples_per_page; ++i)
      heapam_index_fetch_tuple(me, {buf, i});
  });
}

template <const auto& Function>
void call(BufferUser& me, TransactionId /*xid*/) {
  Function(me);
}

void delete_and_commit(BufferUser& me, TransactionId xid) {
  if (heap_delete(me, xid)) CommitTransaction(me, xid);
}

void evict_all(BufferUser& me, TransactionId /*xid*/) {
  for (BufferDesc& buf : me.pool.buffers) GetVictimBuffer(me, buf);
}

constexpr std::array kTasks{
    BufferTask{"seq-scan", call<SeqScan>},
    BufferTask{"index-scan", call<IndexScan>},
    BufferTask{"delete", delete_and_commit, true},
    BufferTask{"fsm-search", call<fsm_search>},
    BufferTask{"fsm-update", call<fsm_set_and_search>},
    BufferTask{"fsm-vacuum", call<fsm_vacuum_page>},
    BufferTask{"write", call<BgBufferSync>},
    BufferTask{"checkpoint", call<CheckPointBuffers>},
    BufferTask{"evict", evict_all},
};

const BufferTask* task_named(std::string_view word) {
  const std::string name = sim::lowercase(word);
  for (const BufferTask& task : kTasks) {
    if (task.name == name) return &task;
  }
  throw sim::InputError(sim::unknown_name("task", word, buffer_task_names()));
}

}  // namespace

std::vector<std::string> buffer_task_names() {
  std::vector<std::string> names;
  names.reserve(kTasks.size());
  for (const BufferTask& task : kTasks) names.emplace_back(task.name);
  return names;
}

std::vector<BufferTasks> parse_backends(std::string_view text) {
  std::vector<BufferTasks> backends;
  Size count = 0;
  for (const std::string_view list : sim::split(text, "|")) {
    BufferTasks& tasks = backends.emplace_back();
    for (const std::string_view word : sim::split(list, " \t\n")) {
      if (!word.empty()) tasks.push_back(task_named(word));
    }
    if (tasks.empty()) {
      throw sim::InputError(fmt::format("backend {} has nothing to do", backends.size()));
    }
    count += tasks.size();
    if (count > kMostTasks) throw sim::InputError(fmt::format("more than {} tasks", kMostTasks));
  }
  return backends;
}

std::string backends_text(const std::vector<BufferTasks>& backends) {
  std::vector<std::string> words;
  for (const BufferTasks& tasks : backends) {
    if (!words.empty()) words.emplace_back("|");
    for (const BufferTask* task : tasks) words.emplace_back(task->name);
  }
  return sim::join(words, " ");
}

Size count_transactions(const BufferTasks& tasks) {
  return static_cast<Size>(std::ranges::count_if(tasks, &BufferTask::needs_xid));
}

SIM_FUNCTION(void, BackendMain, BufferUser& me, const BufferTasks& tasks, Size last_xid) {
  for (Size i = 0; i < tasks.size(); ++i) {
    sim::at("task", i);
    if (tasks[i]->needs_xid) ++last_xid;
    tasks[i]->run(me, static_cast<TransactionId>(last_xid));
  }
}

}  // namespace walsim::model
