// One C program as a Subject, which fails unless it exits with 0.
#pragma once

#include <gtest/gtest.h>

#include "real/host/child.hpp"
#include "sim/native/machine.hpp"
#include "sim/native/sites.hpp"

namespace walsim::sim::native {

class OneProgram : public Machine {
 public:
  explicit OneProgram(std::vector<std::string> words, std::vector<std::string> breakpoints = {})
      : code(words.front()), words_(std::move(words)), breakpoints_(std::move(breakpoints)) {
    forbid_deadlock("no-deadlock");
  }

  // Up to its first sleep, by when it has its shared memory.
  void start() override {
    first_ = &launch("parent", {words_});
    run_aside({id_of(*first_)});
    if (learns) kernel().watch_shared_memory();
  }

  [[nodiscard]] Tally tally() const override { return {.events = shared_hash({})}; }

  const Executable code;
  bool learns = false;
  SharedSites sites;
  std::string output;

 private:
  std::optional<std::string> name_for(Process& child) override {
    set_breakpoints(child, code, breakpoints_);
    return "child";
  }

  void printed(Process& /*process*/, std::string_view text) override { output += text; }

  bool accessed(Process& process, const Access& access) override {
    return sites.learn(process.parent != nullptr ? "child" : "parent", process, code, access);
  }

  void ended(Process& process) override {
    if (&process == first_ && process.status != 0)
      fail(id_of(process), {"exits-with-0", "it did not"});
  }

  std::vector<std::string> words_;
  std::vector<std::string> breakpoints_;
  Process* first_ = nullptr;
};

class InSandbox : public testing::Test {
 protected:
  void SetUp() override {
    try {
      const Sandbox can_be_made;
    } catch (const InputError& error) {
      if (!real::environment_variable("CI").empty()) FAIL() << error.what();
      GTEST_SKIP() << error.what();
    }
  }
};

}  // namespace walsim::sim::native
