// Objects that any function of a process can reach without being handed them, as C reaches globals.
#pragma once

#include <utility>

#include "sim/process/event.hpp"

namespace walsim::sim {

// A Global, whatever its type. Those of a process must end in reverse order, as locals do.
class GlobalBase : Pinned {
 public:
  // The running process's newest, or null.
  static void* find(std::size_t type);
  [[noreturn]] static void refuse_use();

 protected:
  GlobalBase(std::size_t type, void* object)
      : context_(running("creates a sim::Global")),
        type_(type),
        object_(object),
        older_(std::exchange(context_.newest_global, this)) {}
  ~GlobalBase() { context_.newest_global = older_; }

 private:
  Context& context_;
  std::size_t type_;
  void* object_;
  const GlobalBase* older_;
};

// While this local variable lives, global<T>() is `object`. Whatever changes in it must be Private.
template <class T>
class Global : GlobalBase {
 public:
  explicit Global(T& object) : GlobalBase(detail::type_id<T>(), &object) {}
};

template <class T>
T* find_global() {
  return static_cast<T*>(GlobalBase::find(detail::type_id<T>()));
}

template <class T>
T& global() {
  T* object = find_global<T>();
  if (object == nullptr) GlobalBase::refuse_use();
  return *object;
}

}  // namespace walsim::sim
