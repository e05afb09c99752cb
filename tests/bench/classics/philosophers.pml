/* N dining philosophers, each of whom takes the lower of two forks first. */
#define FIRST (_pid == N - 1 -> 0 : _pid)
#define SECOND (_pid == N - 1 -> _pid : _pid + 1)

bit fork[N];

active [N] proctype philosopher() {
  do
  :: d_step { !fork[FIRST] -> fork[FIRST] = 1 }
     d_step { !fork[SECOND] -> fork[SECOND] = 1 }
     fork[FIRST] = 0;
     fork[SECOND] = 0
  od
}
