// Cells: the only state that processes share.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/base/show.hpp"
#include "sim/base/structure.hpp"
#include "sim/base/untied.hpp"
#include "sim/process/step.hpp"

namespace walsim::sim {

// A small number for one of the values that a cell has held. The first value encoded gets 0.
using Code = std::uint32_t;

// A cell, whatever its type. Its system lists it by address and does not own it, so it must live
// for as long as that system is run.
class CellBase : Pinned {
 public:
  virtual ~CellBase();

  [[nodiscard]] std::size_t id() const { return id_; }
  [[nodiscard]] std::string name() const;
  [[nodiscard]] virtual std::string text() const = 0;
  [[nodiscard]] virtual Structure structure() const = 0;
  [[nodiscard]] virtual Hash hash() const = 0;

  Code encode();
  virtual void decode(Code code) = 0;

  // As decode(), but keeps none of the memory that the old value had.
  virtual void renew(Code code) = 0;

  // A new code for the current value, even if an equal value has one.
  virtual Code save() = 0;

  // The parts of the current value that its hash may leave out.
  virtual void visit_untied(BytesVisitor visit) const = 0;

  // The cell itself, without what its values own.
  [[nodiscard]] virtual Bytes footprint() const = 0;

  // Writes the value that the cell was constructed with.
  virtual void reset() = 0;

  // A hint that one process uses this cell far more than any other, as with its latch.
  void belongs_to(ProcessId process) { owner_ = process; }
  [[nodiscard]] std::optional<ProcessId> owner() const { return owner_; }

  // Set by the host, to hear of the next write even when it observes no other access.
  bool watched = false;

 protected:
  CellBase(System& system, std::string name, std::optional<std::size_t> subscript);

  void will_read() const {
    if (current != nullptr && current->host->observes_cells) announce_read();
  }
  void will_write() {
    if (current == nullptr) return;
    if (watched || current->host->observes_cells || is_relaxed()) announce_write();
  }

  // Under a memory model weaker than sequential consistency: see sim/process/memory.
  static bool is_relaxed() { return current->processor != nullptr; }
  [[nodiscard]] std::optional<Code> relaxed_load() const;
  void relaxed_store(Hash change, bool whole, std::function<void()> apply);

 private:
  struct CodesByHash;

  [[nodiscard]] virtual bool holds(Code code) const = 0;
  void announce_read() const;
  void announce_write();

  System& system_;
  std::size_t id_;
  std::string name_;
  std::optional<std::size_t> subscript_;
  std::optional<ProcessId> owner_;
  std::unique_ptr<CodesByHash> codes_;
};

// T is any type that can be copied, compared, hashed (hash.hpp) and shown (show.hpp).
template <class T>
class Cell final : public CellBase {
 public:
  Cell(System& system, std::string name, T initial = {}, std::optional<std::size_t> subscript = {})
      : CellBase(system, std::move(name), subscript),
        value_(initial),
        initial_(std::move(initial)) {}

  // Each of these is one step.

  T load() const {
    return look([](const T& value) { return value; });
  }

  // A load of which only `projection(value)` is remembered.
  template <class Projection>
  auto look(const Projection& projection) const {
    return atomic({.operation = "load", .cell = this, .order = Order::load},
                  [&] { return projection(seen()); });
  }

  void store(T value) {
    atomic({.operation = "store", .cell = this, .order = Order::store}, [&] {
      if (!is_relaxed()) return set(std::move(value));
      relaxed_store(mix(0, value), true, [this, value] { set(value); });
    });
  }

  // A plain store to a part of the value, as memcpy() into a page. A store buffer can hold
  // `change` only if it is a value with fields(), as a lambda may refer to what is gone by then.
  template <class Change>
  void store_part(const Change& change) {
    constexpr Order kOrder = HasFields<Change> ? Order::store : Order::plain;
    atomic({.operation = "store", .cell = this, .order = kOrder}, [&] {
      if constexpr (HasFields<Change>) {
        if (is_relaxed()) {
          return relaxed_store(mix(0, change), false, [this, change] { change(edit()); });
        }
      }
      change(edit());
    });
  }

  // An atomic read-modify-write, which is a full barrier. Returns what `change` returns.
  template <class Change>
  auto update(const Change& change) {
    return atomic({.operation = "update", .cell = this, .work = Work::atomic},
                  [&] { return change(edit()); });
  }

  // Waits until `condition(value)` holds.
  template <class Condition>
  void await(const Condition& condition) const {
    wait({.operation = "wait", .cell = this, .ready = [&] { return condition(get()); }});
  }

  // These are no steps: they serve inside atomic blocks, guards, monitors and set-up code.

  const T& get() const {
    will_read();
    return value_;
  }

  void set(T value) {
    will_write();
    value_ = std::move(value);
  }

  T& edit() {
    will_read();
    will_write();
    return value_;
  }

  [[nodiscard]] std::string text() const override { return show(value_); }
  [[nodiscard]] Structure structure() const override { return structure_of(value_); }
  [[nodiscard]] Hash hash() const override { return mix(0, value_); }
  void decode(Code code) override { value_ = saved_[code].value; }
  void reset() override { set(initial_); }
  void renew(Code code) override {
    T fresh = saved_[code].value;
    std::destroy_at(&value_);
    std::construct_at(&value_, std::move(fresh));
  }
  Code save() override {
    saved_.push_back({value_});
    return static_cast<Code>(saved_.size() - 1);
  }
  void visit_untied(BytesVisitor visit) const override { sim::visit_untied(value_, visit); }
  [[nodiscard]] Bytes footprint() const override { return bytes_of(*this); }

 private:
  // Keeps std::vector<bool> out.
  struct Saved {
    T value;
  };

  const T& seen() const {
    const std::optional<Code> other = is_relaxed() ? relaxed_load() : std::nullopt;
    return other ? saved_[*other].value : get();
  }

  [[nodiscard]] bool holds(Code code) const override { return value_ == saved_[code].value; }

  T value_;
  T initial_;
  std::vector<Saved> saved_;
};

// Cells named name[0], name[1] and so on.
template <class T>
class CellArray {
 public:
  CellArray(System& system, const std::string& name, std::size_t size, const T& initial = {}) {
    cells_.reserve(size);
    for (std::size_t i = 0; i < size; ++i) {
      cells_.push_back(std::make_unique<Cell<T>>(system, name, initial, i));
    }
  }

  [[nodiscard]] std::size_t size() const { return cells_.size(); }
  Cell<T>& operator[](std::size_t i) { return *cells_[i]; }
  const Cell<T>& operator[](std::size_t i) const { return *cells_[i]; }

 private:
  std::vector<std::unique_ptr<Cell<T>>> cells_;
};

}  // namespace walsim::sim
