#include "sim/process/function.hpp"

#include "sim/process/fiber.hpp"
#include "sim/process/system.hpp"

namespace walsim::sim {
namespace {

std::vector<const FunctionBase*>& functions() {
  static std::vector<const FunctionBase*> all;
  return all;
}

}  // namespace

FunctionBase::FunctionBase(std::string_view name) : name_(name), id_(functions().size()) {
  functions().push_back(this);
}

const std::vector<const FunctionBase*>& FunctionBase::all() { return functions(); }

const Patch* FunctionBase::enter() const {
  const Context& context = running("calls a SIM_FUNCTION");
  if (context.host->wipes_stack) wipe_stack();
  if (std::uint64_t* counts = context.host->call_counts) ++counts[id_];
  const Patch* patch = context.system->replacement(*this);
  if (patch != nullptr) context.system->note_run(*patch);
  return patch;
}

const Patch* FunctionBase::enter_beneath() const {
  const Context& context = running("calls a SIM_FUNCTION");
  const Frame* call = context.frame;
  while (call != nullptr && (call->patch == nullptr || call->patch->function != this)) {
    call = call->caller;
  }
  const Patch* patch = call == nullptr ? nullptr : call->patch->beneath;
  if (patch != nullptr) context.system->note_run(*patch);
  return patch;
}

}  // namespace walsim::sim
