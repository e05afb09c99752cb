// Codes at seven bits a byte, since most are small.
#pragma once

#include <cstdint>
#include <span>

#include "sim/process/cell.hpp"

namespace walsim::sim {

inline constexpr std::size_t kMostBytesPerCode = 5;
inline constexpr Code kMoreBytes = 0x80;

// Both return the end of what they wrote.
inline std::uint8_t* pack_one(Code code, std::uint8_t* out) {
  for (; code >= kMoreBytes; code >>= 7U) *out++ = static_cast<std::uint8_t>(code | kMoreBytes);
  *out++ = static_cast<std::uint8_t>(code);
  return out;
}

inline std::uint8_t* pack(std::span<const Code> codes, std::uint8_t* out) {
  for (const Code code : codes) out = pack_one(code, out);
  return out;
}

// Moves `in` past the code.
inline Code unpack_one(const std::uint8_t*& in) {
  Code value = *in++;
  if (value < kMoreBytes) return value;
  value -= kMoreBytes;
  unsigned shift = 7;
  for (; *in >= kMoreBytes; shift += 7) value |= (*in++ - kMoreBytes) << shift;
  return value | Code{*in++} << shift;
}

inline void unpack(const std::uint8_t* in, std::span<Code> codes) {
  for (Code& code : codes) code = unpack_one(in);
}

}  // namespace walsim::sim
