// What must happen for a verdict on inserters and writers to mean anything.
#include "properties/goal.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;

const sim::Register<sim::Goal> write_goals{
    {"insertions-overlap", "A record was reserved while another inserter was still at work",
     reached_when<RecordReserved>([](const RecordReserved& event) {
       const RecordKind kind = event.record.kind;
       const bool takes_all_locks =
           kind == RecordKind::SWITCH || kind == RecordKind::CHECKPOINT_REDO;
       return !takes_all_locks && event.server.insertion_locks_held() > 1;
     })},
    {"ring-full", "A record needed a ring slot whose page had not been written yet",
     reached_when<RecordReserved>([](const RecordReserved& event) {
       const ServerView& server = event.server;
       return (event.end - 1).page_number() >=
              server.position(Position::written).page_number() + server.config.XLOGbuffers;
     })},
};

}  // namespace
}  // namespace walsim::properties
