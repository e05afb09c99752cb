/* Szymanski's lock, with one flag of five values for each of N processes. */
#include "critical.pml"

byte flag[N];

active [N] proctype process() {
  byte k;
top:
  flag[_pid] = 1;
  do
  :: d_step { flag[k] < 3 && k < N - 1 -> k++ }
  :: d_step { flag[k] < 3 && k == N - 1 -> k = 0 } break
  od;
  flag[_pid] = 3;
  do
  :: d_step { flag[k] != 1 && k < N - 1 -> k++ }
  :: d_step { flag[k] != 1 && k == N - 1 -> k = 0 } goto close
  :: d_step { flag[k] == 1 -> k = 0 } break
  od;
  flag[_pid] = 2;
  do
  :: d_step { flag[k] != 4 -> k = (k + 1) % N }
  :: d_step { flag[k] == 4 -> k = 0 } break
  od;
close:
  if
  :: d_step { _pid == 0 -> flag[_pid] = 4 } goto enter
  :: d_step { _pid != 0 -> flag[_pid] = 4 }
  fi;
  do
  :: d_step { flag[k] < 2 && k < _pid - 1 -> k++ }
  :: d_step { flag[k] < 2 && k == _pid - 1 -> k = 0 } break
  od;
enter:
  critical_section();
  do
  :: d_step { _pid + k + 1 < N && (flag[_pid + k + 1] < 2 || flag[_pid + k + 1] == 4) -> k++ }
  :: d_step { _pid + k + 1 == N -> flag[_pid] = 0; k = 0 } goto top
  od
}
