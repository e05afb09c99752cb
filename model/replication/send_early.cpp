#include "model/replication/send_early.hpp"

#include <algorithm>
#include <array>

#include "sim/config/settings.hpp"

namespace walsim::model {
namespace {

// In the order of their enums.
constexpr std::array kSendLimits{"flushed", "written", "inserted", "inserted-guarded"};
constexpr std::array kSafeguards{"none",
                                 "wait-for-insertions",
                                 "read-files-only-if-written",
                                 "ack-after-local-flush",
                                 "announce-flush",
                                 "hold-replay",
                                 "hold-replay-after-restart",
                                 "rewind-on-reconnect",
                                 "erase-stale-tail",
                                 "keep-matching-tail",
                                 "promote-with-tail",
                                 "slot-follows-confirmed"};

template <class Enum, class Names>
Enum named(const Names& names, const std::string& text) {
  return static_cast<Enum>(std::find(names.begin(), names.end(), text) - names.begin());
}

const sim::Register<sim::SettingGroup> send_settings{
    {"server",
     {
         {"send_limit", "flushed", sim::one_of({kSendLimits.begin(), kSendLimits.end()}),
          "How far a primary's physical walsenders send; PostgreSQL stops at flushed",
          sim::Role::patch},
         {"omit_safeguard", "none", sim::one_of({kSafeguards.begin(), kSafeguards.end()}),
          "The one safeguard that inserted-guarded goes without", sim::Role::patch},
     }}};

}  // namespace

SendLimit parse_send_limit(const sim::Settings& settings) {
  const auto limit = named<SendLimit>(kSendLimits, settings.text("send_limit"));
  if (limit >= SendLimit::inserted && !settings.flag("physical_ring_reads")) {
    throw sim::InputError("send_limit=" + settings.text("send_limit") +
                          " needs physical_ring_reads=on, as unwritten WAL is only in the ring");
  }
  return limit;
}

Safeguard parse_omitted_safeguard(const sim::Settings& settings) {
  const auto safeguard = named<Safeguard>(kSafeguards, settings.text("omit_safeguard"));
  if (safeguard != Safeguard::none && parse_send_limit(settings) != SendLimit::inserted_guarded) {
    throw sim::InputError("omit_safeguard needs send_limit=inserted-guarded");
  }
  return safeguard;
}

}  // namespace walsim::model
