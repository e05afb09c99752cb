// What the users of shared buffers do, as the setting `backends` spells it: "seq-scan | write".
#pragma once

#include "model/postgres/postgres.hpp"

namespace walsim::model {

// One word of that setting. All are constants, so a pointer to one stays valid.
struct BufferTask {
  std::string_view name;
  void (*run)(BufferUser& me, TransactionId xid);
  bool needs_xid = false;
};

using BufferTasks = std::vector<const BufferTask*>;

std::vector<std::string> buffer_task_names();

// A list for each process. Throws InputError.
std::vector<BufferTasks> parse_backends(std::string_view text);
std::string backends_text(const std::vector<BufferTasks>& backends);

Size count_transactions(const BufferTasks& tasks);

// The process's transactions are numbered from `last_xid` + 1.
extern const sim::Function<void(BufferUser& me, const BufferTasks& tasks, Size last_xid)>
    BackendMain;

}  // namespace walsim::model
