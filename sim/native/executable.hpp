// A program's file: its functions, and names for the places in its code.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "sim/base/hash.hpp"
#include "sim/native/tracee.hpp"

namespace walsim::sim::native {

// A place in a program's code as the linker gave it, wherever the program is loaded.
enum class Site : std::uint64_t {};

struct Instruction {
  std::size_t size = 0;
  bool is_call = false;
  bool is_repeated = false;
};

// The one with which `code` begins, if any.
std::optional<Instruction> decode(std::string_view code);

// It keeps its own copy of the code and never changes, so threads may share it.
class Executable : Pinned {
 public:
  // Throws InputError unless it is an ELF program for this processor.
  explicit Executable(const std::string& path);

  [[nodiscard]] Hash hash() const { return hash_; }
  [[nodiscard]] Site entry() const { return entry_; }
  [[nodiscard]] bool has_code_at(Site site) const { return site >= start_ && site < end_; }

  // A stripped program has only those that it exports.
  [[nodiscard]] std::optional<Site> function(std::string_view name) const;
  [[nodiscard]] bool is_within(Site site, std::string_view function) const;

  // Such as "main+0x1c", from the nearest function before it.
  [[nodiscard]] std::string name_of(Site site) const;

  // Nothing unless an instruction begins there, which need not be so in another build.
  [[nodiscard]] std::optional<Site> site_named(std::string_view name) const;

  // The call that returns to `site`.
  [[nodiscard]] std::optional<Site> call_before(Site site) const;

 private:
  struct Function {
    Site start;
    std::uint64_t size;
  };

  // The last instruction that begins at or before `site`, counting from the function before it.
  [[nodiscard]] std::optional<Site> instruction_over(Site site) const;
  [[nodiscard]] std::optional<Instruction> instruction_at(Site site) const;

  Hash hash_ = 0;
  Site entry_{};
  Site start_{};
  Site end_{};
  std::string code_;
  std::map<std::string, Function, std::less<>> functions_;
  std::map<Site, std::string_view> names_;
};

constexpr Site operator+(Site site, std::uint64_t bytes) {
  return Site{static_cast<std::uint64_t>(site) + bytes};
}

constexpr std::uint64_t operator-(Site later, Site earlier) {
  return static_cast<std::uint64_t>(later) - static_cast<std::uint64_t>(earlier);
}

}  // namespace walsim::sim::native
