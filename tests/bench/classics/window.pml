/* Go-back-N, with a window of N numbered messages over channels that lose them. */
#define AFTER(number, steps) ((number + steps) % (N + 1))

chan data = [N] of { byte };
chan acks = [N] of { byte };

active proctype sender() {
  byte base, sent, expected, done;
  xs data;
  xr acks;
  do
  :: atomic { sent < N && nfull(data) -> data!AFTER(base, sent); sent++ }
  :: atomic {
       acks?expected;
       done = AFTER(expected, N + 1 - base);
       sent = (sent > done -> sent - done : 0);
       base = expected;
       expected = 0;
       done = 0
     }
  :: sent = 0
  od
}

active proctype receiver() {
  byte expected, number;
  xr data;
  xs acks;
  do
  :: atomic { data?number; number = 0 }
  :: atomic {
       data?number;
       expected = (number == expected -> AFTER(expected, 1) : expected);
       number = 0
     }
     acks!expected
  od
}
