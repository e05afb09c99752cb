// The part of the two page callbacks that "Use WALReadFromBuffers in more places" changes.
#pragma once

#include <string>
#include <string_view>

#include "model/wal/lsn.hpp"
#include "sim/process/system.hpp"

namespace walsim::model {

struct XLogReaderState;

// The callback's local variables, once it knows that `count` bytes of the page are there.
struct PageRequest {
  Lsn targetPagePtr;
  Size count = 0;
  TimeLine currTLI;  // the server's timeline
  TimeLine tli;      // the timeline to read
};

struct ReadPath {
  static constexpr std::string_view kind = "read path";
  std::string name;
  std::string summary;

  // Fills state.readBuf. Returns targetPagePtr as it leaves it, for CheckXLogRemoved().
  Lsn (*read)(XLogReaderState& state, const PageRequest& request);
};

// So that a pass can say whether it ran.
void declare_as_patch(sim::System& system, const ReadPath& path);

// Runs the reader's read path.
Lsn read_page(XLogReaderState& state, const PageRequest& request);

}  // namespace walsim::model
