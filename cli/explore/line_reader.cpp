#include "cli/explore/line_reader.hpp"

#include <histedit.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cwchar>

#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/signals.hpp"
#include "sim/base/text.hpp"

namespace walsim::cli {
namespace {

constexpr const char* kPrompt = "(walsim) ";
constexpr int kHistoryLength = 1000;
constexpr std::size_t kLongestLine = 4096;

// A read must give way to a signal, and other calls must not.
void handle_signals(bool while_reading) {
  struct sigaction action {};
  action.sa_flags = while_reading ? 0 : SA_RESTART;
  action.sa_handler = [](int /*signal*/) {};
  sigaction(SIGCONT, &action, nullptr);
  catch_interrupts(!while_reading);
}

// Unlike a plain read, this cannot miss a Ctrl-C that comes just before it. False, with errno set,
// after any signal.
bool await_input() {
  sigset_t held;
  sigset_t usual;
  sigemptyset(&held);
  sigaddset(&held, SIGINT);
  sigaddset(&held, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &held, &usual);
  pollfd input{STDIN_FILENO, POLLIN, 0};
  errno = EINTR;
  const bool has_come = !interrupted() && ppoll(&input, 1, nullptr, &usual) > 0;
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  return has_come;
}

// For libedit: 1 for a key, 0 at the end, -1 with errno set. Bytes that are no character are
// dropped.
int read_key(EditLine* /*line*/, wchar_t* key) {
  for (std::mbstate_t state{};;) {
    char byte = 0;
    const ssize_t count = await_input() ? read(STDIN_FILENO, &byte, 1) : -1;
    if (count <= 0) return static_cast<int>(count);
    const std::size_t length = std::mbrtowc(key, &byte, 1, &state);
    if (length <= 1) return 1;
    if (length == static_cast<std::size_t>(-1)) state = {};
  }
}

std::optional<std::string> read_from_pipe() {
  std::string line;
  for (int c = 0; c != '\n' && !interrupted();) {
    errno = 0;
    c = std::getchar();
    if (c == EOF && errno == EINTR) {
      std::clearerr(stdin);
    } else if (c == EOF) {
      if (line.empty()) return std::nullopt;
      break;
    } else if (line.size() < kLongestLine) {
      line += c < ' ' ? ' ' : static_cast<char>(c);
    }
  }
  if (interrupted()) return std::nullopt;
  print(styled(Style::faint, kPrompt) + std::string(sim::trim(line)) + "\n");
  return line;
}

}  // namespace

class LineReader::Editor : sim::Pinned {
 public:
  explicit Editor(Completer completer) : completer_(std::move(completer)) {
    HistEvent event{};
    history(history_.get(), &event, H_SETSIZE, kHistoryLength);
    history(history_.get(), &event, H_SETUNIQUE, 1);
    el_set(line_.get(), EL_HIST, history, history_.get());
    el_set(line_.get(), EL_CLIENTDATA, this);
    el_wset(line_.get(), EL_GETCFN, read_key);
    el_set(line_.get(), EL_EDITOR, "emacs");
    el_set(
        line_.get(), EL_PROMPT, +[](EditLine*) { return kPrompt; });
    el_set(line_.get(), EL_ADDFN, "complete", "Complete a word", on_tab);
    el_set(line_.get(), EL_BIND, "^I", "complete", nullptr);
    el_set(line_.get(), EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_set(line_.get(), EL_BIND, "^W", "ed-delete-prev-word", nullptr);
    el_source(line_.get(), nullptr);
  }

  std::optional<std::string> read() {
    for (;;) {
      if (!forget_interrupt()) return std::nullopt;
      el_resize(line_.get());
      el_set(line_.get(), EL_PREP_TERM, 1);  // or a key could come between the prompt and raw mode
      int count = 0;
      errno = 0;
      const char* text = el_gets(line_.get(), &count);
      const bool drops_line = interrupted();
      forget_interrupt();
      if (text != nullptr) return remembered(text);
      const bool was_interrupted = count < 0 && errno == EINTR;
      print("\n");
      if (!was_interrupted) return std::nullopt;
      // Ctrl-C drops what was typed. After Ctrl-Z and `fg`, it comes back.
      const LineInfo* typed = el_line(line_.get());
      const std::string kept = drops_line ? "" : std::string(typed->buffer, typed->lastchar);
      el_reset(line_.get());
      if (!kept.empty()) el_push(line_.get(), kept.c_str());
    }
  }

 private:
  std::string remembered(std::string_view text) {
    std::string line(sim::trim(text));
    HistEvent event{};
    if (!line.empty()) history(history_.get(), &event, H_ENTER, line.c_str());
    return line;
  }

  static unsigned char on_tab(EditLine* line, int /*key*/) {
    Editor* self = nullptr;
    el_get(line, EL_CLIENTDATA, &self);
    try {
      return self->complete();
    } catch (const std::exception&) {
      return CC_ERROR;  // none may pass through the library
    }
  }

  // Adds what all candidates have in common. If that is nothing, it lists them.
  unsigned char complete() {
    const LineInfo* info = el_line(line_.get());
    const std::string_view typed(info->buffer, info->cursor);
    const std::string_view word = typed.substr(typed.find_last_of(' ') + 1);
    Words candidates = completer_(words_of(typed.substr(0, typed.size() - word.size())));
    std::erase_if(candidates, [&](const std::string& each) { return !each.starts_with(word); });
    std::ranges::sort(candidates);
    candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());
    if (candidates.empty()) return CC_ERROR;

    const std::string& first = candidates.front();
    std::string common(first.begin(), std::ranges::mismatch(first, candidates.back()).in1);
    if (candidates.size() == 1) common += ' ';
    if (common.size() > word.size()) {
      el_insertstr(line_.get(), common.c_str() + word.size());
      return CC_REFRESH;
    }
    print("\n" + wrap("", sim::join(candidates, " ")));
    return CC_REDISPLAY;
  }

  Completer completer_;
  std::unique_ptr<History, void (*)(History*)> history_{history_init(), history_end};
  std::unique_ptr<EditLine, void (*)(EditLine*)> line_{el_init("walsim", stdin, stdout, stderr),
                                                       el_end};
};

LineReader::LineReader(Completer completer) {
  handle_signals(false);
  if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) return;
  static_cast<void>(std::setlocale(LC_CTYPE, ""));  // for file names beyond ASCII
  editor_ = std::make_unique<Editor>(std::move(completer));
}

LineReader::~LineReader() = default;

std::optional<std::string> LineReader::read() {
  handle_signals(true);
  std::optional<std::string> line = editor_ ? editor_->read() : read_from_pipe();
  handle_signals(false);
  return line;
}

Words words_of(std::string_view line) {
  Words words;
  for (const std::string_view word : sim::split(line, " \t")) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

}  // namespace walsim::cli
