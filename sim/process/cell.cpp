#include "sim/process/cell.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "sim/base/hooks.hpp"
#include "sim/process/process.hpp"
#include "sim/process/system.hpp"

namespace walsim::sim {
namespace {

void require_step(const CellBase& cell) {
  if (current->access != Access::none) return;
  break_rule(fmt::format(
      "touches {} outside a step; use load() and store(), or get() and set() inside atomic()",
      cell.name()));
}

}  // namespace

struct CellBase::CodesByHash : std::unordered_multimap<Hash, Code> {};

CellBase::CellBase(System& system, std::string name, std::optional<std::size_t> subscript)
    : system_(system), id_(system.add(*this)), name_(std::move(name)), subscript_(subscript) {}

CellBase::~CellBase() = default;

std::string CellBase::name() const {
  return subscript_ ? fmt::format("{}[{}]", name_, *subscript_) : name_;
}

Code CellBase::encode() {
  const HookScope outlives_the_process(nullptr);
  if (!codes_) codes_ = std::make_unique<CodesByHash>();
  const Hash digest = hash();
  for (auto [entry, end] = codes_->equal_range(digest); entry != end; ++entry) {
    if (holds(entry->second)) return entry->second;
  }
  return codes_->emplace(digest, save())->second;
}

void CellBase::announce_read() const {
  require_step(*this);
  call_engine([&] { current->host->will_read(*system_.cells()[id_]); });
}

void CellBase::announce_write() {
  require_step(*this);
  call_engine([&] {
    if (current->processor != nullptr) current->processor->will_write(*this);
    current->host->will_write(*this);
  });
}

std::optional<Code> CellBase::relaxed_load() const {
  return call_engine([&] { return current->processor->load(*system_.cells()[id_]); });
}

void CellBase::relaxed_store(Hash change, bool whole, std::function<void()> apply) {
  current->processor->store({this, change, whole, std::move(apply)});
}

}  // namespace walsim::sim
