#include "model/patches/read_paths.hpp"

namespace walsim::model {
namespace {

Lsn head(XLogReaderState& state, const PageRequest& page) {
  return read_page.original(state, page);
}

Lsn v4(XLogReaderState& state, const PageRequest& page) {
  const Size bytesRead =
      WALReadFromBuffers(state.me, state.readBuf, page.targetPagePtr, page.count, page.currTLI);
  const Lsn targetPagePtr = page.targetPagePtr + bytesRead;
  if (bytesRead < page.count) {
    WALRead(state, state.readBuf, targetPagePtr, page.count - bytesRead, page.tli);
  }
  return targetPagePtr;
}

bool all_from_ring(const PageRequest& page, Lsn targetPagePtr) {
  return targetPagePtr == page.targetPagePtr + page.count;
}

Lsn v6(XLogReaderState& state, const PageRequest& page) {
  const Lsn targetPagePtr = v4(state, page);
  if (all_from_ring(page, targetPagePtr) && is_open(state.seg.ws_file)) segment_close(state);
  return targetPagePtr;
}

Lsn v6_always(XLogReaderState& state, const PageRequest& page) {
  const Lsn targetPagePtr = v4(state, page);
  if (is_open(state.seg.ws_file)) segment_close(state);
  return targetPagePtr;
}

Lsn v7(XLogReaderState& state, const PageRequest& page) {
  const Lsn targetPagePtr = v4(state, page);
  if (all_from_ring(page, targetPagePtr) && is_open(state.seg.ws_file) &&
      state.seg.ws_segno != state.me.geometry.XLByteToSeg(page.targetPagePtr)) {
    segment_close(state);
  }
  return targetPagePtr;
}

const sim::Register<ReadPath> read_paths{
    {"head", "Files only, as PostgreSQL has it", head},
    {"v4", "The ring first, then the file", v4},
    {"v6", "As v4, and close the file after every ring read: the patch posted on 2026-08-17", v6},
    {"v6-always", "As v4, and close the file after every read", v6_always},
    {"v7",
     "As v4, and close the file after a ring read outside ws_segno; written from the mailing-list "
     "thread's description, not from a posted patch",
     v7},
};

void apply_read_path(Server& server, const sim::Settings& settings) {
  if (settings.text("read_path") == "head") return;
  const ReadPath& path = sim::Registry<ReadPath>::named(settings.text("read_path"));
  sim::Patch& patch = server.system.replace(read_page, path.read);
  patch.name = "the read path " + path.name;
  patch.listed_as = {};
}

const RegisterPatch read_path_patch{
    {{{"read_path", "head", sim::registered<ReadPath>(),
       "How logical walsenders and local readers fetch a page", sim::Role::patch}},
     apply_read_path,
     "server",
     Counts::if_its_code_is_run}};

}  // namespace
}  // namespace walsim::model
