#include "sim/process/function.hpp"

#include "sim/process/process.hpp"
#include "sim/process/system.hpp"

namespace walsim::sim {
namespace {

std::vector<const FunctionBase*>& functions() {
  static std::vector<const FunctionBase*> all;
  return all;
}

bool applies_in(const Patch& patch, const Frame* frame) {
  if (patch.caller == nullptr) return true;
  const Frame* call = named_call(frame);
  return call != nullptr && call->function == patch.caller;
}

// Of `patch` and those beneath it, for a call that is made in `frame`.
const Patch* first_to_apply(const Context& context, const Patch* patch, const Frame* frame) {
  while (patch != nullptr && !applies_in(*patch, frame)) patch = patch->beneath;
  if (patch == nullptr) return nullptr;
  context.system->note_run(*patch);
  return patch->body != nullptr ? patch : nullptr;  // a probe has none
}

// Apart from enter(), whose common case then needs no stack frame.
[[gnu::noinline]] const Patch* enter_in_full(const Context& context, const Patch* latest) {
  if (context.host->wipes_stack) wipe_stack();
  return first_to_apply(context, latest, context.frame);
}

}  // namespace

FunctionBase::FunctionBase(std::string_view name, bool is_inline)
    : name_(name), id_(functions().size()), is_inline_(is_inline) {
  functions().push_back(this);
}

const std::vector<const FunctionBase*>& FunctionBase::all() { return functions(); }

const Patch* FunctionBase::enter() const {
  const Context& context = running("calls a SIM_FUNCTION");
  if (std::uint64_t* counts = context.host->call_counts) ++counts[id_];
  const Patch* patch = context.system->replacement(*this);
  if (patch == nullptr && !context.host->wipes_stack) return nullptr;
  return enter_in_full(context, patch);
}

const Patch* FunctionBase::enter_beneath() const {
  const Context& context = running("calls a SIM_FUNCTION");
  const Frame* call = context.frame;
  while (call != nullptr && (call->patch == nullptr || call->patch->function != this)) {
    call = call->caller;
  }
  if (call == nullptr) return nullptr;
  const Frame* site = is_inline_ ? call : named_call(call)->caller;
  return first_to_apply(context, call->patch->beneath, site);
}

bool is_left_out(std::string_view step) {
  const Context& context = running("comes to a SIM_STEP");
  for (const Patch* patch : context.system->steps_left_out()) {
    if (patch->step != step || !applies_in(*patch, context.frame)) continue;
    context.system->note_run(*patch);
    return true;
  }
  return false;
}

}  // namespace walsim::sim
