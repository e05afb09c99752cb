// Headless Chromium, driven through its debugging pipe. It opens only local files.
#pragma once

#include <memory>
#include <string>

#include "sim/trace/json.hpp"
#include "tests/cli/program.hpp"
#include "tests/explore/peer.hpp"

namespace walsim::test {

// It owns the process. Whatever Chromium refuses or does not answer throws std::runtime_error.
class Browser {
 public:
  // It keeps its own files in `folder`.
  Browser(const std::string& program, const std::string& folder);
  ~Browser();

  void open(const std::string& path);
  void prefer_scheme(const std::string& light_or_dark);
  void press(const std::string& key);

  // Clicks the first element that `selector` finds and whose text has `text` in it.
  void click(const std::string& selector, const std::string& text);

  // The value of a JavaScript expression, as a string.
  std::string evaluate(const std::string& expression);

  // Of all elements that `selector` finds, one on a line.
  std::string text_of(const std::string& selector);
  int count_of(const std::string& selector);

  // Since the last call: every console message and exception, and every request but for a page
  // that was opened.
  Words take_problems();

 private:
  sim::JsonNode call(const std::string& method, const sim::JsonObject& parameters = {});
  sim::JsonNode receive();

  std::unique_ptr<Peer> peer_;
  std::string session_;
  std::string url_;
  int calls_ = 0;
  bool has_loaded_ = false;
  Words problems_;
};

}  // namespace walsim::test
