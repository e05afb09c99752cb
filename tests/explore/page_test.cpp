// `replay --format html`, in a real browser.
#include "cli/input/text_file.hpp"
#include "cli/output/trace_text.hpp"
#include "sim/base/text.hpp"
#include "sim/trace/recorder.hpp"
#include "sim/trace/replay.hpp"
#include "sim/trace/summary.hpp"
#include "tests/explore/browser.hpp"
#include "tests/explore/fixtures.hpp"

namespace walsim::test {
namespace {

class InChromium : public WithTraces {
 protected:
  void SetUp() override { require("chromium"); }

  void open(const std::string& trace, const Words& more = {}) {
    browser_->open(path(exported(trace, "html", more)));
  }

  [[nodiscard]] int position() const {
    return std::stoi(browser_->evaluate("document.getElementById('slider').value"));
  }

  void slide_to(int step) {
    browser_->evaluate("Object.assign(document.getElementById('slider'), {value: " +
                       std::to_string(step) + "}).dispatchEvent(new Event('input'))");
  }

  void expect_text(const std::string& selector, const Words& parts) {
    EXPECT_TRUE(says(browser_->text_of(selector), parts)) << selector;
  }

  void faults_are_noticed() {
    write("faulty.html", "<script>console.error('oh'); no_such()</script><img src=absent.png>");
    browser_->open(path("faulty.html"));
    const std::string problems = sim::join(browser_->take_problems(), "\n");
    for (const char* part : {"consoleAPICalled", "exceptionThrown", "a request for file://"}) {
      EXPECT_TRUE(says(problems, {part}));
    }
  }

  void opens_on_the_violation() {
    open(stale_descriptor());
    expect_text("h1", {"stale-fd: no-stale-fd is violated"});
    expect_text("#views [aria-pressed=true]", {"Summary"});
    expect_text(".heads", {"walwriter", "walsender"});
    expect_text(".card.fails.current", {"through its descriptor", "violates no-stale-fd"});
    expect_text(".descriptor.bad", {"walsender ws_file on 00000001…01, ws_segno = 2"});
    expect_text(".file", {"segment 1", "ws_file is open here", "segment 2", "ws_segno names"});
    EXPECT_GT(browser_->count_of("svg .saw"), 2);
  }

  void keys_and_slider_move_the_drawing() {
    const int last = position();
    browser_->press("ArrowLeft");
    EXPECT_EQ(position(), last - 1);
    browser_->press("Home");
    EXPECT_EQ(browser_->count_of(".file"), 1);
    EXPECT_EQ(browser_->count_of(".descriptor"), 0);
    expect_text(".slot", {"xlblocks[0] = 0/6000", "page 0/4000", "xlblocks[1] = 0/0", "zeros"});
    browser_->press("ArrowRight");
    expect_text("#details", {"Step 1, inserter"});
    browser_->press("ArrowDown");
    EXPECT_EQ(browser_->count_of(".card.current"), 1);

    browser_->click(".card", "sets ws_segno to 2");
    EXPECT_EQ(browser_->count_of(".descriptor.bad"), 1);
    browser_->press("ArrowLeft");
    EXPECT_EQ(browser_->count_of(".descriptor.bad"), 0);
    for (int step = 0; step <= last; step += 7) slide_to(step);
  }

  void calls_fold() {
    browser_->click("#views button", "Calls");
    browser_->press("End");
    const int unfolded = browser_->count_of(".card");
    browser_->click(".call", "▾ WalSndLoop");
    EXPECT_LT(browser_->count_of(".card"), unfolded);
    EXPECT_EQ(browser_->count_of(".card.fails"), 0);
    browser_->click(".call", "▸ WalSndLoop");
    EXPECT_EQ(browser_->count_of(".card"), unfolded);
  }

  void follows_light_and_dark() {
    const std::string background = "getComputedStyle(document.body).backgroundColor";
    browser_->prefer_scheme("dark");
    EXPECT_EQ(browser_->evaluate(background), "rgb(20, 23, 28)");
    browser_->prefer_scheme("light");
    EXPECT_EQ(browser_->evaluate(background), "rgb(255, 255, 255)");
  }

  void shows_where_variants_part() {
    open(stale_descriptor(), {"--set", "read_path=v7"});
    expect_text("#parting", {"The runs part at step", "read_path=v4", "read_path=v7", "is violated",
                             "nothing is violated"});
    browser_->click("#runs button", "v7");
    browser_->press("End");
    expect_text("h1", {"nothing is violated on this one schedule"});
    EXPECT_EQ(browser_->count_of(".descriptor.bad"), 0);
  }

  void shows_other_kinds_of_failure() {
    open(lost_wakeup());
    expect_text(".card", {"reads the flush position", "publishes", "too late", "nobody is waiting",
                          "joins the wait list", "violates no-lost-wakeup"});
    expect_text("#picture", {"sentPtr", "wal_flush_cv", "waiting:", "walsender"});
    open(torn_page());
    expect_text(".card", {"cuts the power", "violates"});
    EXPECT_GT(browser_->count_of(".piece.leftover"), 0);
    open(livelock());
    expect_text(".banner", {"repeat for ever", "back to step"});
    expect_text("#cells", {"counter_cv"});
    EXPECT_EQ(browser_->count_of(".slot"), 0);
    ASSERT_EQ(explore({"two-phase-commit"}, {"step 5", "save ringless.json"}).code, 0);
    open("ringless.json");
    EXPECT_GT(browser_->count_of("#cells tr"), 0);
    open(promotion());
    browser_->press("Home");
    expect_text("#picture", {"standby", "replay"});
    ASSERT_EQ(explore({"wakeup"}, {"continue walsender1", "continue", "save woken.json"}).code, 0);
    open("woken.json");
    expect_text(".card .wakeup", {"woken by step"});
    EXPECT_GT(browser_->count_of("svg .wakeup"), 0);
  }

  void markup_stays_text() {
    open(with_markup());
    for (const char* place : {"h1", "header p", ".heads", "#details h2"})
      expect_text(place, {kMarkup});
    EXPECT_TRUE(says(browser_->evaluate("document.title"), {kMarkup}));
    EXPECT_EQ(browser_->count_of("img"), 0);
    EXPECT_EQ(browser_->evaluate("window.broken"), "undefined");
  }

  void copes_with_ten_thousand_steps() {
    ASSERT_EQ(explore({"stale-fd", "--set", "workload=250*commit:1000", "--set", "segment_pages=16",
                       "--set", "wal_buffers=16"},
                      {"step 10000", "save long.json"})
                  .code,
              0);
    open("long.json");
    EXPECT_EQ(position(), 10000);
    for (const char* view : {"Calls", "All events"}) {
      browser_->click("#views button", view);
      for (const int step : {5000, 1, 9999}) {
        slide_to(step);
        expect_text("#details h2", {"Step " + std::to_string(step) + ","});
        EXPECT_EQ(browser_->count_of(".card.current, .row.now"), step > 1 || *view == 'C' ? 1 : 0);
        EXPECT_LE(browser_->count_of(".card"), 300);
      }
    }
  }

  // The terminal breaks lines, and the page shortens files' names.
  void shows_what_the_terminal_does(const std::string& trace) {
    const sim::Trace saved = cli::read_trace_file(trace);
    const sim::Trace run =
        saved.build ? saved : sim::replay_exactly(sim::experiment_of(saved).builder(), saved).trace;
    // With no PostgreSQL on the PATH, as for whoever gets a server's trace in a mail.
    const Result result = finish(start({"/usr/bin/env", "PATH=/nonexistent", program_path(),
                                        "replay", trace, "--format=html", "--json"}));
    browser_->open(path(result.json().at(0)["export"].text()));
    const std::string lanes = browser_->text_of("#lanes");
    for (const sim::Highlight& event : sim::summarize(run, cli::kEventsInSummary)) {
      const std::string text =
          browser_->evaluate("shortNames(" + sim::to_json(event.text).text + ")");
      EXPECT_TRUE(says(lanes, {text})) << trace;
    }
    EXPECT_GT(browser_->count_of("#picture :is(.gauge, .waits > div)"), 0) << trace;
    const std::string everything = browser_->evaluate(
        "[...Array(+byId('slider').max + 1).keys()].slice(-300).map((step) => "
        "(Object.assign(byId('slider'), "
        "{value: step}).dispatchEvent(new Event('input')), "
        "document.querySelector('main').textContent)).join()");
    for (const char* word : {"undefined", "NaN", "not set", "[object"})
      EXPECT_EQ(everything.find(word), std::string::npos) << trace << ": " << word;
    if (!says(trace, {"stale-fd"}) && !says(trace, {"previous-segno"})) {
      EXPECT_EQ(everything.find("is not for that segment"), std::string::npos) << trace;
    }
  }

  void marks_a_crash_on_a_standby() {
    open(std::filesystem::path(WALSIM_TRACES) / "standby-skips-torn-record.trace.json");
    expect_text("#lanes", {"cuts the power", "The standby restarts", "START_REPLICATION"});
    expect_text("#picture",
                {"standby", "crashed in step", "torn by the crash", "nobody is waiting"});
    EXPECT_EQ(browser_->evaluate(
                  "document.querySelector('.torn').getBoundingClientRect().bottom < innerHeight"),
              "true");
  }

  void keeps_the_readers_place() {
    open(WALSIM_TRACES "/buffer-read-leaves-stale-fd.trace.json", {"--set", "read_path=v6,v7"});
    browser_->evaluate("location.hash = '#run=0&other=2'");
    browser_->evaluate("dispatchEvent(new Event('hashchange'))");
    expect_text("#parting th", {"read_path=v4", "read_path=v7"});
    expect_text("#parting", {"The runs part at step 142"});
    browser_->evaluate("(byId('views').lastChild.focus(), document.activeElement.click())");
    EXPECT_EQ(browser_->evaluate("document.activeElement.textContent"), "Calls and steps");
  }

  std::unique_ptr<Browser> browser_;
};

// One test, because starting the browser takes longer than any part of it.
TEST_F(InChromium, ThePageWorksWithoutAnErrorOrARequest) {
  browser_ = std::make_unique<Browser>(required_path_, path("profile"));
  faults_are_noticed();
  opens_on_the_violation();
  keys_and_slider_move_the_drawing();
  calls_fold();
  follows_light_and_dark();
  shows_where_variants_part();
  shows_other_kinds_of_failure();
  markup_stays_text();
  marks_a_crash_on_a_standby();
  keeps_the_readers_place();
  copes_with_ten_thousand_steps();
  for (const std::string folder : {WALSIM_TRACES, WALSIM_TRACES "/real"}) {
    for (const auto& trace : cli::files_in(folder, {".json"})) shows_what_the_terminal_does(trace);
  }
  EXPECT_EQ(browser_->take_problems(), Words{});
}

}  // namespace
}  // namespace walsim::test
