// Large tables that are looked up at random.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

namespace walsim::sim {

enum class Pages : bool { small, huge };

// Zeroed memory, on huge pages only where the kernel grants them. Throws std::bad_alloc.
void* map_pages(std::size_t bytes, Pages kind);
void unmap_pages(void* pages, std::size_t bytes);

// An array of zeroed values, which takes memory only where it is touched.
template <class T>
class HugeArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit HugeArray(std::size_t size, Pages pages = Pages::huge)
      : data_(static_cast<T*>(map_pages(size * sizeof(T), pages))), size_(size) {}
  HugeArray(const HugeArray&) = delete;
  HugeArray(HugeArray&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  HugeArray& operator=(const HugeArray&) = delete;
  HugeArray& operator=(HugeArray&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~HugeArray() { unmap_pages(data_, size_ * sizeof(T)); }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::span<T> all() const { return {data_, size_}; }
  T& operator[](std::size_t i) const { return data_[i]; }

 private:
  T* data_;
  std::size_t size_;
};

}  // namespace walsim::sim
