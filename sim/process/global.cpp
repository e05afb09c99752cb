#include "sim/process/global.hpp"

#include "sim/process/process.hpp"

namespace walsim::sim {

void* GlobalBase::find(std::size_t type) {
  const GlobalBase* global = running("asks for a sim::global()").newest_global;
  while (global != nullptr && global->type_ != type) global = global->older_;
  return global != nullptr ? global->object_ : nullptr;
}

void GlobalBase::refuse_use() {
  break_rule("asks for a sim::global() of a type for which no sim::Global lives in that process");
}

}  // namespace walsim::sim
