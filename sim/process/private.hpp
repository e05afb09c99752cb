// Variables of one process that outlive a call, as a C program's globals do.
#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "sim/base/show.hpp"
#include "sim/base/structure.hpp"
#include "sim/process/function.hpp"

namespace walsim::sim {

// A Private, whatever its type. The text of `name` must outlive it.
class PrivateBase : Pinned {
 public:
  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] const PrivateBase* older() const { return older_; }
  [[nodiscard]] virtual std::string text() const = 0;
  [[nodiscard]] virtual Structure structure() const { return {}; }
  [[nodiscard]] virtual Hash hash() const = 0;

 protected:
  // Outside a process it is the first use that fails, as main() may not have begun.
  explicit PrivateBase(std::string_view name)
      : context_(current),
        name_(name),
        older_(current != nullptr ? std::exchange(current->newest_private, this) : nullptr) {}
  ~PrivateBase();

  void was_read() const {
    if (owner().host->narrates) context_->host->private_read(*this);
  }
  void was_written() const {
    if (owner().host->narrates) context_->host->private_written(*this);
  }

 private:
  [[nodiscard]] const Context& owner() const {
    if (context_ == nullptr || (current != context_ && current != nullptr)) [[unlikely]] {
      refuse_use();
    }
    return *context_;
  }
  [[noreturn]] void refuse_use() const;

  Context* context_;
  std::string_view name_;
  PrivateBase* older_;
};

// Created by the process that owns it. Its current value is part of the process's key; of its
// earlier values, the key keeps only what calls in progress have asked about them.
template <class T>
class Private final : public PrivateBase {
 public:
  explicit Private(std::string_view name, T initial = {})
      : PrivateBase(name), value_(std::move(initial)) {}

  [[nodiscard]] T get() const {
    remember(peek());
    return value_;
  }

  // A read of which only `projection(value)` is remembered.
  template <class Projection>
  auto look(const Projection& projection) const {
    return scope([&] { return projection(peek()); });
  }

  // A read that is not remembered, for use before the next step: in an event, say.
  [[nodiscard]] const T& peek() const {
    was_read();
    return value_;
  }

  Private& operator=(T value) {
    value_ = std::move(value);
    if constexpr (std::is_trivially_copyable_v<T> && requires {
                    value_ = std::nullopt;
                    value_.reset();
                  }) {
      // What an empty optional still holds would tell equal states apart in the proof of merges.
      if (!value_.has_value()) {
        explicit_bzero(&value_, sizeof(T));
        value_.reset();
      }
    }
    was_written();
    return *this;
  }

  // Changes the value in place, and returns what `change` returns.
  template <class Change>
  auto modify(const Change& change) {
    was_read();
    if constexpr (std::is_void_v<decltype(change(value_))>) {
      change(value_);
      was_written();
    } else {
      auto result = change(value_);
      remember(result);
      was_written();
      return result;
    }
  }

  // A comparison remembers only its answer.
  bool operator==(const T& other) const { return answer(peek() == other); }
  bool operator<(const T& other) const { return answer(peek() < other); }
  bool operator<=(const T& other) const { return answer(peek() <= other); }
  bool operator>(const T& other) const { return answer(peek() > other); }
  bool operator>=(const T& other) const { return answer(peek() >= other); }

  [[nodiscard]] std::string text() const override { return show(value_); }
  [[nodiscard]] Structure structure() const override { return structure_of(value_); }
  [[nodiscard]] Hash hash() const override { return mix(0, value_); }

 private:
  static bool answer(bool yes) {
    remember(yes);
    return yes;
  }

  T value_;
};

}  // namespace walsim::sim
