#include "model/reader/read_paths.hpp"

#include <algorithm>

#include "model/reader/xlogreader.hpp"
#include "model/server/events.hpp"
#include "sim/config/registry.hpp"

namespace walsim::model {
namespace {

Lsn head(XLogReaderState& state, const PageRequest& page) {
  WALRead(state, state.readBuf, page.targetPagePtr, page.count, page.tli);
  return page.targetPagePtr;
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
    {"v6", "As v4, and close the file after every ring read", v6},
    {"v6-always", "As v4, and close the file after every read", v6_always},
    {"v7", "As v4, and close the file after a ring read outside ws_segno", v7},
};

const sim::Patch* patch_for(const sim::System& system, const ReadPath& path) {
  const auto body = reinterpret_cast<sim::Patch::Address>(path.read);
  const auto found = std::ranges::find(system.patches(), body, &sim::Patch::body);
  return found != system.patches().end() ? &*found : nullptr;
}

}  // namespace

void declare_as_patch(sim::System& system, const ReadPath& path) {
  if (path.read == head || patch_for(system, path) != nullptr) return;
  system.add_patch("the read path " + path.name, reinterpret_cast<sim::Patch::Address>(path.read));
}

Lsn read_page(XLogReaderState& state, const PageRequest& request) {
  sim::report(WalWanted{state.me, request.targetPagePtr, request.count});
  sim::System& system = state.me.server.system;
  if (const sim::Patch* patch = patch_for(system, *state.read_path)) system.note_run(*patch);
  return sim::scope([&] { return state.read_path->read(state, request); });
}

}  // namespace walsim::model
