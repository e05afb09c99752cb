/* The queue lock of Mellor-Crummey and Scott, whose N processes write each other's cells. */
#include "critical.pml"

byte tail = N, next[N] = N;
bit locked[N];

active [N] proctype process() {
  byte other;
top:
  next[_pid] = N;
  if
  :: d_step { tail == N -> tail = _pid }
  :: d_step { tail != N -> other = tail; tail = _pid }
     locked[_pid] = 1;
     d_step { next[other] = _pid; other = 0 }
     !locked[_pid]
  fi;
  critical_section();
  if
  :: d_step { next[_pid] != N -> other = next[_pid] }
  :: next[_pid] == N ->
     if
     :: d_step { tail == _pid -> tail = N } goto top
     :: tail != _pid -> d_step { next[_pid] != N -> other = next[_pid] }
     fi
  fi;
  if :: d_step { locked[other] = 0; other = 0 } fi;
  goto top
}
