// The facts that a monitor of the model can also have with the Backend that reported them.
#pragma once

#include <utility>

#include "model/postgres/backend.hpp"

namespace walsim::model {

// The fact, and its reporter. Like any fact, it is valid only while it is being reported.
template <class Fact>
struct FromBackend : Fact {
  template <class... Values>
  FromBackend(const Backend& me, Values&&... values)  // NOLINT(*-explicit-constructor)
      : Fact{me, std::forward<Values>(values)...}, backend(me) {}

  const Backend& backend;
};

using DescriptorsCounted = FromBackend<fact::DescriptorsCounted>;
using FileClosed = FromBackend<fact::FileClosed>;
using FileOpened = FromBackend<fact::FileOpened>;
using FileRead = FromBackend<fact::FileRead>;
using PageRejected = FromBackend<fact::PageRejected>;
using PositionPublished = FromBackend<fact::PositionPublished>;
using PositionsRefreshed = FromBackend<fact::PositionsRefreshed>;
using RecordAccepted = FromBackend<fact::RecordAccepted>;
using RecordReserved = FromBackend<fact::RecordReserved>;
using RingPageCopied = FromBackend<fact::RingPageCopied>;
using RingRead = FromBackend<fact::RingRead>;
using SegmentRemoved = FromBackend<fact::SegmentRemoved>;
using WalSenderAttends = FromBackend<fact::WalSenderAttends>;
using WalSenderCaughtUp = FromBackend<fact::WalSenderCaughtUp>;
using WalSendersWoken = FromBackend<fact::WalSendersWoken>;
using WalSent = FromBackend<fact::WalSent>;
using WalWanted = FromBackend<fact::WalWanted>;

}  // namespace walsim::model

namespace walsim::sim {

// The monitors of the plain fact hear of it too.
template <class Fact>
void report(const model::FromBackend<Fact>& event) {
  report(static_cast<const Fact&>(event));
  detail::dispatch(detail::type_id<model::FromBackend<Fact>>(), &event);
}

}  // namespace walsim::sim
