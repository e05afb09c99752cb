/* Lamport's fast lock, whose N processes all write two cells. */
#include "critical.pml"

byte x, y;
bit trying[N];

active [N] proctype process() {
  byte k;
top:
  trying[_pid] = 1;
  x = _pid + 1;
  if
  :: y != 0 -> trying[_pid] = 0; goto wait
  :: y == 0
  fi;
  y = _pid + 1;
  if
  :: x == _pid + 1 -> goto enter
  :: x != _pid + 1
  fi;
  trying[_pid] = 0;
  do
  :: d_step { !trying[k] && k < N - 1 -> k++ }
  :: d_step { !trying[k] && k == N - 1 -> k = 0 } break
  od;
  if
  :: y == _pid + 1 -> goto enter
  :: y != _pid + 1
  fi;
wait:
  y == 0;
  goto top;
enter:
  critical_section();
  y = 0;
  trying[_pid] = 0;
  goto top
}
