// Commands from a terminal, with editing, history and completion; or from a pipe.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace walsim::cli {

using Words = std::vector<std::string>;

// It takes over the handling of SIGINT, SIGTERM and SIGCONT, and does not give it back.
class LineReader {
 public:
  // All that could follow these words.
  using Completer = std::function<Words(const Words& before)>;

  explicit LineReader(Completer completer);
  ~LineReader();

  [[nodiscard]] bool is_interactive() const { return editor_ != nullptr; }

  // Nothing at the end of the input, or after SIGTERM. What comes from a pipe is echoed, and Ctrl-C
  // ends it. On a terminal, Ctrl-C is forgotten.
  std::optional<std::string> read();

 private:
  class Editor;

  std::unique_ptr<Editor> editor_;
};

Words words_of(std::string_view line);

}  // namespace walsim::cli
