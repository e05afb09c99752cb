// The part of the two page callbacks that "Use WALReadFromBuffers in more places" changes.
#pragma once

#include "model/patches/patch.hpp"

namespace walsim::model {

// A value of the setting `read_path`. Add one with sim::Register.
struct ReadPath {
  static constexpr std::string_view kind = "read path";
  std::string name;
  std::string summary;

  // Stands in for read_page().
  Lsn (*read)(XLogReaderState& state, const PageRequest& request);
};

}  // namespace walsim::model
