#include "tests/explore/browser.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "real/host/spawn.hpp"

namespace walsim::test {
namespace {

using sim::JsonObject;

// Chromium reads its commands from descriptor 3, and answers on 4.
std::unique_ptr<Peer> start_chromium(const std::string& program, const std::string& folder) {
  Words words = {program,
                 "--headless",
                 "--remote-debugging-pipe",
                 "--disable-gpu",
                 "--disable-quic",
                 "--no-first-run",
                 "--disable-background-networking",
                 "--disable-component-update",
                 "--disable-sync",
                 "--disable-extensions",
                 "--disable-dev-shm-usage",
                 "--host-resolver-rules=MAP * ~NOTFOUND",
                 "--window-size=1280,900",
                 "--user-data-dir=" + folder,
                 "about:blank"};
  if (geteuid() == 0) words.emplace_back("--no-sandbox");

  std::array<int, 2> commands{};
  std::array<int, 2> answers{};
  if (pipe2(commands.data(), O_CLOEXEC) != 0 || pipe2(answers.data(), O_CLOEXEC) != 0) {
    throw std::runtime_error("cannot make a pipe");
  }
  const real::FileDescriptor null(open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null");
  const pid_t process =
      real::spawn({words, {null.number(), STDOUT_FILENO, null.number(), commands[0], answers[1]}});
  close(commands[0]);
  close(answers[1]);
  return std::make_unique<Peer>(process, commands[1], answers[0]);
}

std::string all_of(const std::string& selector) {
  return "[...document.querySelectorAll(" + sim::to_json(selector).text + ")]";
}

}  // namespace

Browser::Browser(const std::string& program, const std::string& folder)
    : peer_(start_chromium(program, folder)) {
  const std::string target =
      call("Target.createTarget", JsonObject().add("url", "about:blank"))["targetId"].text();
  session_ = call("Target.attachToTarget",
                  JsonObject().add("targetId", target).add("flatten", true))["sessionId"]
                 .text();
  for (const std::string domain : {"Page", "Runtime", "Log", "Network"}) call(domain + ".enable");
}

Browser::~Browser() {
  try {
    session_.clear();
    call("Browser.close");
    peer_->finish();
  } catch (const std::exception&) {
    // It is killed instead.
  }
}

void Browser::open(const std::string& path) {
  url_ = "file://" + path;
  has_loaded_ = false;
  call("Page.navigate", JsonObject().add("url", url_));
  while (!has_loaded_) receive();
}

void Browser::prefer_scheme(const std::string& light_or_dark) {
  const std::vector features = {
      JsonObject().add("name", "prefers-color-scheme").add("value", light_or_dark)};
  call("Emulation.setEmulatedMedia", JsonObject().add("features", features));
}

void Browser::press(const std::string& key) {
  for (const char* type : {"rawKeyDown", "keyUp"}) {
    call("Input.dispatchKeyEvent", JsonObject().add("type", type).add("key", key));
  }
}

void Browser::click(const std::string& selector, const std::string& text) {
  evaluate(all_of(selector) + ".find((e) => e.textContent.includes(" + sim::to_json(text).text +
           ")).click()");
}

std::string Browser::evaluate(const std::string& expression) {
  const sim::JsonNode answer =
      call("Runtime.evaluate", JsonObject().add("expression", "String(" + expression + ")"));
  if (answer.has("exceptionDetails")) throw std::runtime_error(expression + ": " + answer.dump());
  return answer["result"]["value"].text();
}

std::string Browser::text_of(const std::string& selector) {
  return evaluate(all_of(selector) + ".map((e) => e.innerText).join('\\n')");
}

int Browser::count_of(const std::string& selector) {
  return std::stoi(evaluate(all_of(selector) + ".length"));
}

Words Browser::take_problems() {
  evaluate("0");  // its answer comes after all earlier events
  return std::exchange(problems_, {});
}

sim::JsonNode Browser::call(const std::string& method, const JsonObject& parameters) {
  JsonObject message;
  message.add("id", ++calls_).add("method", method).add("params", parameters);
  if (!session_.empty()) message.add("sessionId", session_);
  peer_->send(to_json(message).text + '\0');
  for (;;) {
    const sim::JsonNode answer = receive();
    if (answer.has("error")) throw std::runtime_error(method + ": " + answer.dump());
    if (answer.has("id")) return answer["result"];
  }
}

sim::JsonNode Browser::receive() {
  sim::JsonNode message = sim::JsonNode::parse(peer_->until({'\0'}), "Chromium's message");
  const std::string event = message.has("method") ? message["method"].text() : "";
  if (event == "Page.loadEventFired") has_loaded_ = true;
  if (event == "Runtime.exceptionThrown" || event == "Runtime.consoleAPICalled" ||
      event == "Log.entryAdded") {
    problems_.push_back(message.dump());
  }
  if (event == "Network.requestWillBeSent") {
    const std::string url = message["params"]["request"]["url"].text();
    if (url != url_ && !url.starts_with("data:")) problems_.push_back("a request for " + url);
  }
  return message;
}

}  // namespace walsim::test
