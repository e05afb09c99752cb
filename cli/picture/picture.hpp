// What there is to draw of a server at one moment. The prompt and the page both draw it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/wal/lsn.hpp"

namespace walsim::cli {

struct PagePicture {
  struct Piece {
    model::Size from = 0;
    model::Size to = 0;
    bool leftover = false;  // from an earlier use of the page's place
  };

  std::optional<model::Lsn> address{};  // as its header has it
  std::vector<Piece> pieces{};          // none if there are too many to tell apart
  model::Size used = 0;
  std::string text{};
  bool is_torn = false;  // a crash has changed it, and nobody has written it since
};

struct PositionPicture {
  std::string label;
  std::string cell;  // empty for a process's own
  model::Lsn lsn;
};

struct SlotPicture {
  model::Size index = 0;
  model::Lsn xlblocks;
  PagePicture page;
};

struct FilePicture {
  std::string name;
  std::string cell;
  model::SegNo segno;
  model::Lsn start;
  std::vector<PagePicture> pages{};
  std::optional<model::Size> pages_written{};  // if it is known; of many, `pages` is empty
  bool unsynced = false;
};

struct DescriptorPicture {
  std::string process;
  std::string variable;        // such as ws_file
  std::string opened_as;       // empty if it is closed
  std::string file;            // the name that this file has now; empty once it is unlinked
  std::string segno_variable;  // empty if there is none
  std::string segno;
  bool disagree = false;  // since it was opened, the variable has been set to another segment
};

// A wait list, a lock or a latch.
struct WaitPicture {
  std::string cell;
  std::string text;
};

struct ServerPicture {
  std::string prefix;  // of its cells' and processes' names, such as "standby."
  std::vector<PositionPicture> positions{};
  model::Size ring_size = 0;
  std::vector<SlotPicture> ring{};  // of a large ring, the newest slots
  std::vector<FilePicture> files{};
  std::vector<DescriptorPicture> descriptors{};
  std::vector<WaitPicture> waits{};
  std::string state{};  // such as "crashed in step 12"; may be empty
};

}  // namespace walsim::cli
