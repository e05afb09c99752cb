bit occupied;

inline critical_section() {
  if :: d_step { assert(!occupied); occupied = 1 } fi;
  occupied = 0
}
